-- Hand edits: er.verify names them, a rebuild mends them under the same IDs, and no live ID is issued again.
\i test/support/hub.sql
CREATE TABLE people AS SELECT n AS id, 'e' || n / 2 AS email FROM generate_series(0, 199) n;
CALL er.create_entity('party', 'people', exclude => 'id');
CALL er.add_source('party', 's', 'people', 'id');
CALL er.add_match_rule('party', 'email', 'email');
CALL er.run('party');
UPDATE people SET email = 'alone' WHERE id = 0;
CALL er.run('party');
CALL er.run('party');
CREATE TABLE sound AS SELECT ids(), (SELECT array_agg((global_id, email)::text ORDER BY global_id) FROM party.golden) AS golden;

-- What er.verify says of an edit, and whether a rebuild brings back the same IDs and values. The edit is then undone.
CREATE FUNCTION after_edit(edit text, OUT problems text, OUT is_mended boolean) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE edit;
  problems := (SELECT string_agg(line, E'\n' ORDER BY line COLLATE "C")
               FROM (SELECT format('%s (%s): %s', problem, relation, count(*)) FROM er.verify('party') GROUP BY problem, relation) found (line));
  CALL er.run('party', rebuild => true);
  is_mended := NOT EXISTS (SELECT FROM er.verify('party'))
               AND (ids(), (SELECT array_agg((global_id, email)::text ORDER BY global_id) FROM party.golden)) = (TABLE sound);
  RAISE division_by_zero;
EXCEPTION WHEN division_by_zero THEN
END $$;
\pset format unaligned
\pset tuples_only on

SELECT * FROM after_edit('TRUNCATE party.xref');
SELECT * FROM after_edit('DELETE FROM party.xref WHERE global_id = 7');
SELECT * FROM after_edit('UPDATE party.xref SET global_id = 5 WHERE global_id = 7');
SELECT * FROM after_edit('UPDATE party.xref SET global_id = NULL WHERE global_id = 7');
SELECT * FROM after_edit($$INSERT INTO party.xref VALUES ('s', 'nobody', 5, 1)$$);
SELECT * FROM after_edit('INSERT INTO party.golden (global_id) VALUES (9999)');
SELECT * FROM after_edit('INSERT INTO party.golden (global_id, batch_id) VALUES (9999, 1)');
SELECT * FROM after_edit($$UPDATE party.golden SET email = 'edited' WHERE global_id = 7$$);
SELECT * FROM after_edit('UPDATE party.golden SET batch_id = 99 WHERE global_id = 7');
SELECT * FROM after_edit('TRUNCATE party.golden');
SELECT * FROM after_edit('UPDATE party.er_lineage SET origins = NULL WHERE global_id = 7');
SELECT * FROM after_edit($$DELETE FROM party.er_records WHERE source_key = '9'$$);
SELECT * FROM after_edit('DELETE FROM party.batches WHERE batch_id < 3');
SELECT * FROM after_edit('TRUNCATE party.batches, party.batch_steps');
SELECT * FROM after_edit('ALTER SEQUENCE party.er_global_ids RESTART');
SELECT * FROM after_edit('UPDATE party.er_tables SET last_record_no = 0');
SELECT * FROM after_edit($$DELETE FROM party.er_tables WHERE name = 'xref'$$);
SELECT * FROM after_edit('DROP INDEX party.xref_global_id_idx, party.er_past_golden_er_until_idx');
SELECT * FROM after_edit('ALTER TABLE party.golden DROP CONSTRAINT golden_pkey');
SELECT * FROM after_edit($$UPDATE party.er_fingerprints SET entries = overlay(entries PLACING '\xffff' FROM 20)$$);
SELECT * FROM after_edit('DELETE FROM party.er_fingerprints WHERE position = -200');
SELECT * FROM after_edit('UPDATE party.er_fingerprints SET position = position + 150');
SELECT * FROM after_edit('TRUNCATE party.er_key_index');
SELECT * FROM after_edit('DELETE FROM party.er_key_index WHERE segment = 0');

-- What a rebuild cannot put right is still named.
BEGIN;
DROP VIEW party.reviews;
CREATE TABLE heir () INHERITS (party.golden);
ALTER TABLE party.er_past_golden DROP email CASCADE;
SELECT * FROM er.verify('party') ORDER BY relation COLLATE "C";
ROLLBACK;

-- An override whose decision is gone could be neither seen nor released.
SELECT * FROM after_edit($$CALL er.override('party', 7, 'email', 'pinned'); TRUNCATE party.er_decisions$$);

-- Without a rebuild, a run stops where it would store something wrong.
INSERT INTO people VALUES (500, 'stranger');
BEGIN;
TRUNCATE party.xref;
CALL fails($$CALL er.run('party')$$);
ROLLBACK;
BEGIN;
UPDATE party.er_fingerprints SET position = position + 150;
CALL fails($$CALL er.run('party')$$);
ROLLBACK;
BEGIN;
UPDATE party.er_tables SET last_record_no = 5 WHERE name = 'er_records';
CALL fails($$CALL er.run('party')$$);
ROLLBACK;
BEGIN;
INSERT INTO party.er_reapply_parts (to_match) VALUES ('{1000000000}');
CALL fails($$CALL er.reapply('party')$$);
ROLLBACK;
BEGIN;
INSERT INTO party.er_reapply_parts (step, counts) VALUES ('stage', '{1, 2}');
CALL fails($$CALL er.reapply('party')$$);
ROLLBACK;
BEGIN;
DELETE FROM party.batches;
CALL fails($$CALL er.run('party')$$);
ROLLBACK;
BEGIN;
DELETE FROM party.batches WHERE batch_id = 2;
CALL fails($$CALL er.rollback('party')$$);
-- Once the log is mended, the past can be reached again. What the lost batch was is unknown, so undoing it takes force.
CALL er.run('party', rebuild => true);
SELECT batch_id, kind, parent_batch FROM party.batches ORDER BY 1;
CALL er.rollback('party', 1, force => true);
SELECT count(*) FROM party.golden;
ROLLBACK;

-- A sequence that lags is moved on past the 101 IDs that were issued.
BEGIN;
ALTER SEQUENCE party.er_global_ids RESTART;
CALL er.run('party');
SELECT global_id FROM party.xref WHERE source_key = '500';
ROLLBACK;

-- No numbers stay cached, since another session's would overtake them.
BEGIN;
ALTER SEQUENCE party.er_global_ids RESTART 102 CACHE 50;
CALL er.run('party');
SELECT global_id, last_value FROM party.xref, party.er_global_ids WHERE source_key = '500';
ROLLBACK;

-- One that cannot be moved on, or that leaves the range of IDs, stops the run.
BEGIN;
ALTER SEQUENCE party.er_global_ids RESTART MAXVALUE 101 CYCLE;
CALL fails($$CALL er.run('party')$$);
ROLLBACK;
BEGIN;
ALTER SEQUENCE party.er_global_ids RESTART 9000000000000000000;
CALL fails($$CALL er.run('party')$$);
ROLLBACK;

-- The rows that a rebuild puts back into xref are part of the past again.
DELETE FROM people WHERE id = 500;
TRUNCATE party.xref;
CALL er.run('party', rebuild => true);
CALL er.rollback('party', 2);
SELECT ids() = ids FROM sound;
CALL er.rollback('party', 1);
SELECT count(*), count(DISTINCT global_id), max(global_id) FROM party.xref;
SELECT * FROM er.verify('party');

CALL clean_up();
