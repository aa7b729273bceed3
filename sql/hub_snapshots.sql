-- Full loads, night after night: the cases that tools of this kind get wrong.
\i test/support/hub.sql
CREATE TABLE a (id int, name text, city text);
CALL er.create_entity('party', 'a', exclude => 'id');
CALL er.add_source('party', 'a', 'a', key => 'id');
SET client_min_messages = notice;

-- A NULL city loaded twice is no change.
INSERT INTO a VALUES (1, 'Ann', NULL), (2, 'Bob', 'Oslo');
CALL er.run('party');
SELECT tables_written_by($$CALL er.run('party')$$);

-- Bob is deleted once. His entity leaves golden, changes says so, and the run after writes only its log.
DELETE FROM a WHERE id = 2;
CALL er.run('party');
TABLE party.golden;
SELECT * FROM party.changes_since(2) ORDER BY relation;
SELECT tables_written_by($$CALL er.run('party')$$);

-- He returns unchanged, under his old ID.
INSERT INTO a VALUES (2, 'Bob', 'Oslo');
CALL er.run('party');
SELECT * FROM party.golden ORDER BY 1;

-- A loader that drops the table and fills it in another order, with its columns in another order, changes nothing.
CREATE TABLE reloaded AS SELECT city, name, id FROM a ORDER BY id DESC;
DROP TABLE a;
ALTER TABLE reloaded RENAME TO a;
CALL er.run('party');

-- An empty table stops the run, which leaves a failed batch and nothing else.
CREATE TABLE kept AS TABLE a;
CREATE TABLE places AS SELECT * FROM row_places('party');
TRUNCATE a;
CALL er.run('party');
SELECT relation FROM (SELECT * FROM row_places('party') EXCEPT TABLE places) written;
SELECT batch_id, status, error FROM party.batches WHERE batch_id > 5 ORDER BY 1;
INSERT INTO a TABLE kept;

-- A key twice with different values: both rows are rejected. The next day it comes once, and loads.
INSERT INTO a VALUES ('Rome', 'Cy', 3), ('Bern', 'Cy', 3);
CALL er.run('party');
SELECT source_key, rule, message, source_row FROM party.rejects ORDER BY source_row ->> 'city';
DELETE FROM a WHERE city = 'Bern';
CALL er.run('party');
SELECT (SELECT count(*) FROM party.rejects) AS rejects, ids();

-- The same for a key that is stored, one of whose rows is unchanged: its record keeps the last good version.
INSERT INTO a VALUES ('Bern', 'Cy', 3);
CALL er.run('party');
SELECT city, (SELECT count(*) FROM party.rejects) AS rejects FROM party.golden WHERE name = 'Cy';
-- Equal rows collapse.
UPDATE a SET city = 'Rome' WHERE id = 3;
CALL er.run('party');

-- The source gains a column and loses a row on one day. The delete is seen; the column is ignored until it is bound.
ALTER TABLE a ADD phone text DEFAULT '555';
DELETE FROM a WHERE id = 3;
CALL er.run('party');
CALL er.add_column('party', 'phone', 'text');
CALL er.run('party');
SELECT * FROM party.golden ORDER BY 1;

-- A bad run, a quiet run, and a rollback: the bad run is undone.
UPDATE a SET name = 'XXX';
CALL er.run('party');
CALL er.run('party');
CALL er.rollback('party');
SELECT global_id, name FROM party.golden ORDER BY 1;
-- The feed is still bad, and the next run does not take it for unchanged.
CALL er.run('party');

-- A transaction is a preview.
BEGIN;
UPDATE a SET name = 'Preview';
CALL er.run('party');
SELECT DISTINCT name FROM party.golden;
ROLLBACK;
SELECT DISTINCT name FROM party.golden;
CALL clean_up();
