-- er.add_source: relations, keys, binding, mapping and priority.
\i test/support/hub.sql
CREATE TABLE shape (name text, city text, born date);
CALL er.create_entity('party', 'shape');
CALL er.add_match_rule('party', 'born', 'born');
CREATE VIEW stored AS SELECT source_name, source_key, name, city, born FROM party.records WHERE record_state = 'active' ORDER BY 1, 2;

-- Columns bind by name, ignoring case, or through the mapping, which outranks them. A NOTICE names the rest.
CREATE TABLE a ("ID" int, "NAME" text, "City" text, shoe_size int);
CREATE TABLE b (branch text, number int, "First" text, last text, name text, dob text);
INSERT INTO a VALUES (1, 'Ann', 'Oslo', 38);
INSERT INTO b VALUES ('x', 1, 'Bob', 'Berg', 'unused', '02/01/80'), ('x,y', 2, 'Cy', 'Lee', NULL, NULL), (NULL, 3, 'Di', 'Wu', NULL, NULL);
SET client_min_messages = notice;
CALL er.add_source('party', 'a', 'a', key => 'id');
CALL er.add_source('party', 'b', 'b', key => 'branch, number',
                   mapping => $$first || ' ' || last AS name, to_date(dob, 'DD/MM/YY') AS born, 'Rome' AS city$$);
SET client_min_messages = warning;
CALL er.run('party');
TABLE stored;

-- A wholly blank row is skipped, whatever the mapping makes of it. A missing key is rejected, and protects no record.
INSERT INTO b VALUES (NULL, NULL, ' ', '', NULL, NULL);
INSERT INTO a VALUES (2, 'Ed', 'Bern');
UPDATE a SET "ID" = NULL WHERE "ID" = 1;
CALL er.run('party');
SELECT source_name, source_key, rule, message, source_row FROM party.rejects;
SELECT ids();
DELETE FROM a WHERE "ID" IS NULL;

-- A bound column that vanishes stops the run, as does a relation. Calling er.add_source again accepts the loss.
ALTER TABLE a RENAME "City" TO town;
CALL fails($$CALL er.run('party')$$);
CALL er.add_source('party', 'a', 'a', 'id', mapping => 'town AS city');
ALTER TABLE a DROP town;
CALL fails($$CALL er.run('party')$$);
ALTER TABLE a RENAME TO away;
CALL fails($$CALL er.run('party')$$);
-- Only the sources that are asked for are read.
CALL er.run('party', sources => 'b');
ALTER TABLE away RENAME TO a;
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.run('party');
SELECT * FROM stored WHERE source_name = 'a';
CALL er.drop_source('party', 'a');
CALL er.drop_source('party', 'b');

-- Partitioned tables, whose parts may lay out their columns differently; inheritance; views of both kinds; a mapped key
CREATE TABLE parted (id int, name text, city text) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (10);
CREATE TABLE high (city text, name text, id int);
ALTER TABLE parted ATTACH PARTITION high FOR VALUES FROM (10) TO (20);
INSERT INTO parted VALUES (1, 'Ann', 'Oslo'), (11, 'Bob', 'Rome');
CREATE TABLE parent (id int, name text);
CREATE TABLE heir (city text) INHERITS (parent);
INSERT INTO heir VALUES (1, 'Cy', 'unseen');
CREATE VIEW viewed AS SELECT id, upper(name) AS name FROM parted WHERE id < 10;
CREATE MATERIALIZED VIEW frozen AS TABLE viewed;
CALL er.add_source('party', 'parted', 'parted', 'id');
CALL er.add_source('party', 'parent', 'parent', 'id');
CALL er.add_source('party', 'viewed', 'viewed', 'id');
CALL er.add_source('party', 'frozen', 'frozen', 'code', mapping => $$'F-' || id AS code$$);
CALL er.run('party');
UPDATE parted SET name = city, city = name;
CALL er.run('party');
TABLE stored;
CALL er.drop_entity('party', cascade => true);

-- Ties go to the preferred source, by default the first added; within a source, to the last key.
CREATE TABLE x AS SELECT * FROM (VALUES (1, 'x1', date '2000-01-01'), (2, 'x2', '2000-01-01')) v (id, name, born);
CREATE TABLE w AS SELECT 1 AS id, 'w1' AS name, date '2000-01-01' AS born;
CALL er.create_entity('party', 'shape');
CALL er.add_match_rule('party', 'born', 'born');
CALL er.add_source('party', 'x', 'x', 'id');
CALL er.add_source('party', 'w', 'w', 'id');
-- Adding it again keeps its place.
CALL er.add_source('party', 'x', 'x', 'id');
CALL er.run('party');
SELECT name FROM party.golden;
CALL er.add_source('party', 'w', 'w', 'id', priority => 1);
CALL er.run('party');
SELECT name FROM party.golden;
-- Rules can read source_name and source_key.
CALL er.set_survivorship('party', $$name: prefer(source_name, 'x') THEN min(source_key)$$);
CALL er.run('party');
SELECT attribute, source_name, source_key, rule FROM party.lineage ORDER BY attribute;
CALL clean_up();
