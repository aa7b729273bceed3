# A call reads everything under one snapshot, taken after its locks. Where it cannot, it fails with 40001.

setup
{
  SET client_min_messages = warning;
  CREATE TABLE people (id integer, country text) PARTITION BY RANGE (id);
  CREATE TABLE people_low PARTITION OF people FOR VALUES FROM (0) TO (3);
  CREATE TABLE people_high PARTITION OF people DEFAULT;
  INSERT INTO people VALUES (1, 'DE'), (2, 'DE'), (3, 'DE');
  CREATE TABLE copy AS TABLE people;
  CREATE TABLE visitors (LIKE people);
  CREATE TABLE countries AS SELECT 'DE' AS code, 'Germany' AS name;
  CREATE FUNCTION country_name(text) RETURNS text STABLE LANGUAGE sql AS 'SELECT name FROM public.countries WHERE code = $1';
  CREATE TABLE pairs AS SELECT 'crm' AS source_a, '1' AS key_a, 'crm' AS source_b, '2' AS key_b, 1.0 AS score;
  CALL er.create_entity('party', 'people', exclude => 'id', batch_group => 'nightly');
  CALL er.add_source('party', 'crm', 'people', key => 'id');
  CALL er.add_cleanser('party', 'named', 'country', 'country_name(country)');
  CALL er.add_match_pairs('party', 'outside', 'pairs', merge_at => 0.9);
  CALL er.create_entity('visitor', 'visitors', exclude => 'id', batch_group => 'nightly');
  CALL er.add_source('visitor', 'gate', 'visitors', key => 'id', load => 'delta');
  CALL er.run('party');
  CREATE VIEW clusters AS
  SELECT string_agg(source_key, '+' ORDER BY source_key) AS records, min(country) AS country
  FROM party.xref JOIN party.golden USING (global_id) GROUP BY global_id ORDER BY 1;
}

teardown
{
  SET client_min_messages = warning;
  DROP SCHEMA party, visitor CASCADE;
  DROP TABLE IF EXISTS people, copy, visitors, countries, pairs, orders, survivors;
  DROP FUNCTION country_name;
}

session job
setup { SET client_min_messages = warning; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM pg_am LIMIT 0; }
step runs { CALL er.run('party'); }
step merges { CALL er.merge_records('party'); }
step runs_delta { CALL er.run('visitor'); }
step runs_group { CALL er.run_group('nightly'); }
step diffs { SELECT * FROM er.diff('copy', 'people', 'id'); }
step finds_components { SELECT count(*) FROM er.components('SELECT id, 1 FROM people'); }
step survives { CALL er.survive_table('people', 'survivors', 'id', ''); }
step counts_survivors { SELECT count(*) FROM survivors; }
step reads { TABLE clusters; }
step reads_golden { SELECT country FROM party.golden; }
step reads_visitors { SELECT source_key FROM visitor.xref; }
step ends { COMMIT; }

session other
setup { SET client_min_messages = warning; }
step refills_partition { BEGIN; TRUNCATE people_high; INSERT INTO people VALUES (3, 'DE'); }
step adds_france { INSERT INTO people VALUES (4, 'FR'); INSERT INTO countries VALUES ('FR', 'France'); }
step refills_pairs { BEGIN; TRUNCATE pairs; INSERT INTO pairs VALUES ('crm', '1', 'crm', '2', 1); }
step refills_delta { BEGIN; TRUNCATE visitors; INSERT INTO visitors VALUES (9, 'DE'); }
step adds_german { INSERT INTO people VALUES (4, 'DE'); }
step refills_countries { BEGIN; TRUNCATE countries; INSERT INTO countries VALUES ('DE', 'Germany'); }
step retypes { DROP VIEW clusters; CALL er.add_column('party', 'country', 'varchar(20)'); }
step deletes { DELETE FROM people WHERE id = 3; }
step changes { UPDATE people SET country = NULL WHERE id = 3; }
step makes_orders { CREATE TABLE orders AS SELECT global_id FROM party.golden; }
step adds_foreign_key { BEGIN; ALTER TABLE orders ADD FOREIGN KEY (global_id) REFERENCES party.golden; }
step adds_column { ALTER TABLE party.golden ADD note text; }
step notes { BEGIN; UPDATE party.golden SET note = 'vip'; }
step touches { BEGIN; UPDATE party.golden SET country = country; }
step reads_notes { SELECT country, note FROM party.golden ORDER BY 1; }
step holds_golden { BEGIN; LOCK party.golden IN SHARE MODE; INSERT INTO visitors VALUES (9, 'DE'); }
step commits { COMMIT; }

# Under READ COMMITTED a call waits for the loader, and reads what that has written.
permutation refills_partition adds_france runs commits reads
permutation refills_pairs runs commits reads
permutation refills_pairs merges commits reads
permutation refills_delta adds_france runs_group commits reads reads_visitors
permutation refills_partition diffs commits
permutation refills_partition finds_components commits
permutation refills_partition survives commits counts_survivors

# A group reads its second entity's source as it was before the first entity ran.
permutation changes holds_golden runs_group commits reads_visitors runs_group reads_visitors

# No lock is taken beforehand on a table that only a function reads.
permutation adds_german refills_countries runs commits runs reads

# A snapshot of REPEATABLE READ cannot be taken again.
permutation repeatable refills_partition runs commits ends reads
permutation repeatable refills_delta commits runs_delta ends
permutation repeatable refills_partition commits diffs ends
permutation repeatable retypes reads_golden ends

# A batch that waited for a published table obeys what has happened to it.
permutation deletes makes_orders adds_foreign_key runs commits reads
permutation changes adds_column notes runs commits reads_notes
permutation changes touches runs commits reads
permutation changes touches repeatable runs commits ends
