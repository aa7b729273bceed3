-- The guard: each of its causes, on both sides of its limits.
\i test/support/hub.sql
CREATE TABLE clean AS SELECT id, 'name ' || id AS name, '40' AS age FROM generate_series(1, 2000) id;
CREATE TABLE a AS TABLE clean;
CREATE TABLE small AS SELECT * FROM clean WHERE id <= 101;
CREATE TABLE shape (name text, age int);
CALL er.create_entity('party', 'shape');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_source('party', 'Small one', 'small', 'id');
CALL er.run('party');

-- The outcome of a run after an edit, both of which are then undone.
CREATE FUNCTION after(edit text, skip_guard text DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE edit;
  CALL er.run('party', skip_guard => skip_guard);
  RAISE 'ran: % entities', (SELECT count(*) FROM party.golden);
EXCEPTION WHEN OTHERS THEN
  RETURN SQLERRM;
END $$;
\pset format unaligned
\pset tuples_only on

-- No usable row
SELECT after('TRUNCATE a');
SELECT after('UPDATE a SET id = NULL');
SELECT after($$UPDATE small SET id = NULL, name = ' ', age = ''$$);
-- Deletes: over 100 rows and over a tenth. New rows do not make up for them.
SELECT after('DELETE FROM a WHERE id <= 200');
SELECT after('DELETE FROM a WHERE id <= 201');
SELECT after('DELETE FROM small WHERE id <= 100');
SELECT after('UPDATE small SET id = -id');
-- A column that goes blank
SELECT after('UPDATE a SET name = NULL WHERE id <= 200');
SELECT after($$UPDATE a SET name = ' ' WHERE id <= 201$$);
-- Bad values and rejects, which count together
SELECT after($$UPDATE a SET age = 'x' WHERE id <= 200$$);
SELECT after($$UPDATE a SET age = 'x' WHERE id <= 101; INSERT INTO a SELECT id, 'twin' FROM clean WHERE id > 1940$$);
-- Yesterday's bad values still count.
SELECT after($$UPDATE a SET age = 'x' WHERE id <= 150; CALL er.run('party'); UPDATE a SET age = 'x' WHERE id <= 300$$);
-- The limits are the source's own.
SELECT after($$CALL er.add_source('party', 'a', 'a', 'id', max_deleted => 0.5); DELETE FROM a WHERE id <= 1000$$);
SELECT after($$CALL er.add_source('party', 'a', 'a', 'id', max_deleted => 0); DELETE FROM a WHERE id <= 101$$);
SELECT after($$CALL er.add_source('party', 'a', 'a', 'id', max_rejected => 1, on_bad_value => 'reject'); UPDATE a SET age = 'x'$$);
-- Marked deletes are meant, and absence is nothing under delete_mode "ignore" or in a delta. A delta can blank a column.
SELECT after($$CALL er.add_source('party', 'a', 'a', 'id', deleted_when => 'id <= 1000')$$);
SELECT after($$CALL er.add_source('party', 'a', 'a', 'id', delete_mode => 'ignore'); DELETE FROM a WHERE id > 1$$);
SELECT after($$CALL er.add_source('party', 'a', 'a', 'id', load => 'delta'); TRUNCATE a$$);
SELECT after($$CALL er.add_source('party', 'a', 'a', 'id', load => 'delta'); UPDATE a SET name = NULL$$);
-- Stored records count as well when a rule or a lost reference turns on them, whether or not their rows come again.
SELECT after($$CALL er.add_source('party', 'a', 'a', 'id', load => 'delta'); TRUNCATE a;
               CALL er.add_check('party', 'long', $r$length(name) > 8 OR source_name <> 'a'$r$)$$);
SELECT after($$CALL er.enable_source('party', 'a', false); CALL er.add_check('party', 'long', 'length(name) > 7')$$);
SELECT after($$CREATE TABLE people AS TABLE clean; CALL er.create_entity('named', 'people', 'id');
               CALL er.add_source('named', 'people', 'people', 'name'); CALL er.run('named');
               CALL er.add_reference('party', 'is', 'name', 'named', 'people'); CALL er.run('party'); CALL er.rollback('named')$$);
-- skip_guard lets through the sources that it names, and no other.
SELECT after('TRUNCATE a', skip_guard => 'a');
SELECT after('TRUNCATE a, small', skip_guard => 'a');
SELECT after('TRUNCATE a, small', skip_guard => 'a, "Small one"');
-- A source that has no records may be empty.
SELECT after($$CREATE TABLE b (LIKE a); CALL er.add_source('party', 'b', 'b', 'id')$$);

-- The error in full. Inside the caller's transaction it commits nothing, not even its failed batch.
\set VERBOSITY default
BEGIN;
TRUNCATE small;
CALL er.run('party');
ROLLBACK;
DO $$ BEGIN TRUNCATE small; CALL er.run('party'); END $$;
SELECT (SELECT count(*) FROM small), (SELECT count(*) FROM party.batches);

-- er.enable_source keeps a bad feed out, and its records in.
TRUNCATE small;
CALL er.enable_source('party', 'Small one', false);
CALL er.run('party');
SELECT source_name, rows_read, skipped FROM party.batch_steps WHERE batch_id = 2 AND step = 'stage' ORDER BY step_no;
SELECT count(*) FROM party.golden;
SELECT after('DROP TABLE small');
SELECT after($$CALL er.enable_source('party', 'Small one', true)$$);
CALL clean_up();
