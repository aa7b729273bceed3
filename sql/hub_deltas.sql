-- Delta loads, and the order of rows by sequence_column and updated_column.
\i test/support/hub.sql
CREATE TABLE a (id int, name text, version int, op text);
CALL er.create_entity('party', 'a', exclude => 'id, version, op');
CALL er.add_source('party', 'a', 'a', 'id', load => 'delta', sequence_column => 'version', deleted_when => $$op = 'D'$$);
CREATE PROCEDURE feed(rows text) LANGUAGE plpgsql AS $$
BEGIN
  TRUNCATE a;
  EXECUTE 'INSERT INTO a VALUES ' || rows;
  CALL er.run('party');
END $$;
CREATE VIEW stored AS SELECT source_key, name, record_state FROM party.records ORDER BY 1;

-- Of several rows with one key the latest wins: 10 is after 9.
CALL feed($$(1, 'Ann 10', 10), (1, 'Ann 9', 9), (2, 'Bob 1', 1), (3, 'Cy 1', 1)$$);
-- Absence deletes nothing, an empty delta is no fault, and a replay of last week's row is ignored.
CALL feed($$(1, 'Ann 9', 9), (2, 'Bob 2', 2)$$);
TRUNCATE a;
SELECT tables_written_by($$CALL er.run('party')$$);
TABLE stored;

-- A delete needs only its key, and the record keeps its values. A stale delete is ignored.
CALL feed($$(1, NULL, 5, 'D'), (2, NULL, 5, 'D'), (3, NULL, NULL, 'D')$$);
TABLE stored;
-- A row older than the delete brings nothing back, even where the delete came first. A newer one does.
CALL feed($$(4, NULL, 8, 'D')$$);
CALL feed($$(2, 'Bob 4', 4), (3, 'Cy 6', 6), (4, 'Di 7', 7)$$);
TABLE stored;
SELECT ids();

-- An insert and its delete in one delta leave no entity. A tie between different rows rejects both, until a later row comes.
CALL feed($$(5, 'Ed', 1, 'I'), (5, NULL, 2, 'D'), (1, 'Anna', 11, 'U'), (1, 'Anne', 11, 'U')$$);
CALL feed($$(1, 'Ann 10', 10)$$);
SELECT source_key, rule, source_row ->> 'name' AS name FROM party.rejects ORDER BY 3;
CALL feed($$(1, 'Ann 12', 12)$$);
SELECT global_id, name, (SELECT count(*) FROM party.rejects) AS rejects FROM party.golden ORDER BY 1;

-- A rollback names the deltas to feed again, and takes the sequence back with the values.
SET client_min_messages = notice;
CALL er.rollback('party');
SET client_min_messages = warning;
CALL feed($$(1, 'Ann 11', 11)$$);
SELECT name FROM party.golden WHERE global_id = 1;

-- updated_column is the default sequence. In text it is read by date_order: 02/03 is after 10/02.
CREATE TABLE b (id text, name text, changed text);
CALL er.add_source('party', 'b', 'b', 'id', load => 'delta', updated_column => 'changed', date_order => 'dmy');
INSERT INTO b VALUES ('1', 'March', '02/03/2024 08:00'), ('1', 'February', '10/02/2024 08:00');
CALL er.run('party');
DELETE FROM b WHERE name = 'March';
-- A row whose place in the sequence cannot be read is kept out, as it might overwrite a newer one.
INSERT INTO b VALUES ('2', 'Some time', 'last week');
CALL er.run('party');
SELECT source_key, name FROM party.records WHERE source_name = 'b';
SELECT source_key, rule, message FROM party.rejects;

-- A full load is the truth, whatever its sequence says.
CALL er.add_source('party', 'b', 'b', 'id', updated_column => 'changed', date_order => 'dmy');
CALL er.run('party');
SELECT source_key, name FROM party.records WHERE source_name = 'b' ORDER BY 1;
CALL clean_up();
