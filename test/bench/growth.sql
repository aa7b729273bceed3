-- Inputs on which a careless step takes quadratic time. In each case's statements, $n stands for the size.
CREATE TABLE bench.growth_cases (position serial, name text, set_up text, timed text);

-- The entity `crowded`, whose records all share `block`. `link_a` and `link_b` chain each record to the next.
CREATE PROCEDURE bench.create_crowded(records integer, duplicate_free boolean DEFAULT false) LANGUAGE plpgsql AS $$
BEGIN
  DROP SCHEMA IF EXISTS crowded CASCADE;
  DROP TABLE IF EXISTS bench.crowd;
  CREATE TABLE bench.crowd AS
  SELECT id, 'x' AS block, id AS tax_id, id / 2 AS link_a, (id + 1) / 2 AS link_b, 'name ' || id AS name FROM generate_series(1, records) id;
  CALL er.create_entity('crowded', 'bench.crowd', exclude => 'id');
  CALL er.add_source('crowded', 'crm', 'bench.crowd', 'id', duplicate_free => duplicate_free, max_deleted => 1);
END $$;

\set create 'CALL bench.create_crowded($n);'
\set run 'CALL er.run(''crowded'');'
\set block 'CALL er.add_match_rule(''crowded'', ''block'', ''block'', max_shared => $n);'
\set chain 'CALL er.add_match_rule(''crowded'', ''a'', ''link_a''); CALL er.add_match_rule(''crowded'', ''b'', ''link_b'');'
\set approval 'UPDATE crowded.guid_policy SET manual_approval = true WHERE action = ''merge'';'
\set reject 'CALL er.reject(''crowded'', 1);'
\set touch 'UPDATE bench.crowd SET name = ''other'' WHERE id = 1;'
INSERT INTO bench.growth_cases (name, set_up, timed) VALUES
  ('reject a block', :'create' || :'run' || :'approval' || :'block' || :'run', :'reject'),
  ('run after that', :'create' || :'run' || :'approval' || :'block' || :'run' || :'reject' || :'touch', :'run'),
  ('reject a chain', :'create' || :'run' || :'approval' || :'chain' || :'run', :'reject'),
  ('approve a block', :'create' || :'run' || :'approval' || :'block' || :'run', $$CALL er.approve('crowded', 1)$$),
  ('conflicts in a block', :'create' || :'block' || $$CALL er.add_conflict_rule('crowded', 'tax', 'tax_id')$$, :'run'),
  ('conflicts in two columns', :'create' || :'block' || $$CALL er.add_conflict_rule('crowded', 'tax', 'link_a, link_b')$$, :'run'),
  ('a duplicate-free block', 'CALL bench.create_crowded($n, true);' || :'block', :'run'),
  ('a block with a condition', :'create' || replace(:'block', ');', $$, condition => 'a.name <> b.name');$$), :'run'),
  ('a block for review', :'create' || replace(:'block', ');', ', review => true);'), :'run'),
  ('merge all IDs', :'create' || $$CALL er.add_conflict_rule('crowded', 'tax', 'tax_id');$$ || :'run',
   $$DO 'DECLARE ids bigint[] := ARRAY(SELECT global_id FROM crowded.golden); BEGIN CALL er.merge(''crowded'', ids); END'$$),
  ('explain a cluster', :'create' || :'chain' || :'run', $$SELECT count(*) FROM er.explain('crowded', 1)$$),
  ('split a cluster', :'create' || :'chain' || :'run', $$CALL er.split('crowded', 1, ARRAY[('crm', '2')])$$),
  ('erase a cluster', :'create' || :'chain' || :'run', $$CALL er.erase('crowded', 1)$$),
  ('erase a merged cluster', :'create' || :'run' || :'chain' || :'run', $$CALL er.erase('crowded', 1)$$),
  ('overrides in a transaction', :'create' || :'run',
   $$DO 'BEGIN FOR id IN 1..$n / 4 LOOP CALL er.override(''crowded'', id, ''name'', ''pinned''); END LOOP; END'$$),
  ('overrides of one value', :'create' || :'run',
   $$DO 'BEGIN FOR i IN 1..$n / 4 LOOP CALL er.override(''crowded'', 1, ''name'', i::text); END LOOP; END'$$),
  ('merges in a transaction', :'create' || :'run',
   $$DO 'BEGIN FOR id IN 1..$n / 4 LOOP CALL er.merge(''crowded'', ARRAY[2 * id - 1, 2 * id]); END LOOP; END'$$);
