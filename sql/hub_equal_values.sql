-- Values that are equal in their type are equal in match keys, conflict rules and the toolbox, and no others are.
\i test/support/hub.sql
\pset tuples_only on
\pset format unaligned
CREATE TYPE sum AS (gone int, amount numeric, span interval);
ALTER TYPE sum DROP ATTRIBUTE gone;
CREATE DOMAIN sums AS sum[];

-- The first two values are equal, and all others differ. It gives the IDs under a match rule and under a conflict rule,
-- and the rows by which er.diff finds that the first two differ.
CREATE FUNCTION compared(type text, VARIADIC texts text[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  EXECUTE format('CREATE TABLE s AS SELECT id, 0 AS n, t::%s AS v FROM unnest($1) WITH ORDINALITY u (t, id)', type) USING texts;
  CREATE TABLE one AS SELECT v FROM s WHERE id = 1;
  CREATE TABLE two AS SELECT v FROM s WHERE id = 2;
  CALL er.create_entity('party', 's', exclude => 'id');
  CALL er.add_source('party', 's', 's', 'id');
  CALL er.add_match_rule('party', 'm', 'ROW(v, n), v');
  CALL er.run('party');
  result := ids();
  CALL er.add_match_rule('party', 'm', 'n');
  CALL er.add_conflict_rule('party', 'c', 'v');
  CALL er.run('party');
  result := concat_ws(' | ', result, ids(), (SELECT count(*) FROM er.diff('one', 'two', key => 'v')));
  CALL er.drop_entity('party');
  DROP TABLE s, one, two;
  RETURN result;
END $$;
SELECT compared('numeric[]', '{1.0,NULL}', '{1.00,NULL}', '{NULL,1}', '[0:1]={1,NULL}', '{{1,NULL}}', '{}');
SELECT compared('float8[]', '{0,NaN}', '{-0,NaN}', '{0,0}');
SELECT compared('jsonb', '{"a": [1.0], "b": 2}', '{"b": 2e0, "a": [1.00]}', '{"a": ["1"], "b": 2}', '{"a": 1, "b": 2}', '1', '[1]');
SELECT compared('numrange', '[1.0,2)', '[1.00,2.0)', '[1,2]', '[1,)', '(,1)', 'empty');
SELECT compared('nummultirange', '{[1.0,2),[3,4)}', '{[3.0,4),[1,2)}', '{[1,4)}', '{}');
SELECT compared('sum', '(1.0,1 day)', '(1,24 hours)', '(1,)', '(,1 day)');
SELECT compared('sums', '{"(1.0,1 day)"}', '{"(1,24 hours)"}', '{"(2,1 day)"}');

-- Records keep their keys and IDs when a key's scale changes, and child rows, references and erasures still find them.
CREATE TABLE staff (region text, no numeric(10, 0), part numeric(6, 2), boss_region text, boss numeric(10, 0), boss_part numeric(6, 2));
INSERT INTO staff SELECT 'a,"1.0', no, part, 'a,"1.0', 10, 0.5 FROM (VALUES (1, 0), (10, 0.5), (100, 0.05), (7, 0)) v (no, part);
CREATE TABLE desks AS SELECT no AS id, region, no, part, 'room' AS room FROM staff;
CALL er.create_entity('party', 'staff', exclude => 'region, no, part');
CALL er.add_source('party', 's', 'staff', 'region, no, part');
CALL er.add_dataset('party', 'desk', 'desks', exclude => 'id, region, no, part');
CALL er.add_source('party', 's', 'desks', 'id', dataset => 'desk', parent_key => 'region, no, part');
CALL er.add_reference('party', 'r', 'boss_region, boss, boss_part', 'party');
CALL er.run('party');
CALL er.erase('party', 4);
CREATE FUNCTION state() RETURNS SETOF text LANGUAGE sql AS $$
  SELECT concat_ws(' ', global_id, source_key, r_global_id, room)
  FROM party.xref JOIN party.golden USING (global_id) LEFT JOIN party.golden_desk USING (global_id) ORDER BY global_id
$$;
SELECT state();
ALTER TABLE staff ALTER no TYPE numeric(12, 2);
ALTER TABLE desks ALTER no TYPE numeric(12, 2), ALTER id TYPE numeric(12, 3);
INSERT INTO staff VALUES ('a,"1.0', 1.5, 0);
CALL er.run('party');
SELECT state();
ALTER TABLE staff ALTER no TYPE numeric(12, 1), ALTER part TYPE numeric(8, 4);
CALL er.add_column('party', 'boss_part', 'numeric(8, 4)');
CALL er.run('party');
SELECT state();
SELECT (SELECT count(*) FROM party.records_desk), (SELECT count(*) FROM party.rejects), (SELECT count(*) FROM er.verify('party'));
-- The same holds when the columns become integers.
DELETE FROM staff WHERE no = 1.5;
ALTER TABLE staff ALTER no TYPE integer;
ALTER TABLE desks ALTER no TYPE bigint, ALTER id TYPE smallint;
CALL er.run('party', skip_guard => 's');
SELECT state();
SELECT (SELECT count(*) FROM party.records_desk), (SELECT count(*) FROM party.rejects), (SELECT count(*) FROM er.verify('party'));

-- Equal numbers that are new in one load are one key, under the text that sorts first.
CREATE TABLE parts (id numeric, name text);
INSERT INTO parts VALUES (1.00, 'same'), (1.0, 'same'), (2.50, 'one'), (2.5, 'other'), (3.10, 'alone'), (10, 'ten'), (4.00, 'erased');
CALL er.create_entity('part', 'parts', exclude => 'id');
CALL er.add_source('part', 's', 'parts', 'id', max_rejected => 1, max_deleted => 1);
CREATE TABLE bins AS SELECT 1 AS id, 3.1 AS part, NULL::text AS other_part;
CALL er.add_dataset('part', 'bin', 'bins', exclude => 'id, part');
CALL er.add_source('part', 's', 'bins', 'id', dataset => 'bin', parent_key => 'part');
CALL er.add_reference('part', 'other', 'other_part', 'part', dataset => 'bin');
CALL er.run('part');
SELECT global_id FROM part.golden_bin;
SELECT global_id, source_key FROM part.xref ORDER BY 1;
SELECT source_key, rule FROM part.rejects;
-- An erased key stays out when it loses its zeros.
CALL er.erase('part', 4);
DELETE FROM parts WHERE id IN (2.5, 3.1);
ALTER TABLE parts ALTER id TYPE integer;
CALL er.run('part');
SELECT global_id, source_key FROM part.xref ORDER BY 1;
CALL clean_up();
