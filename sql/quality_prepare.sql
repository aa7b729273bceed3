-- er.prepare.
CREATE SCHEMA quality_prepare;
SET search_path = quality_prepare;
\pset format unaligned
\pset null -
CREATE TABLE person (name text, born date, city text);
CREATE TABLE address (city text, landlord text);
CREATE TABLE people (id text, name text, born text, city text);
CREATE TABLE addresses (id text, person text, city text, landlord text);
INSERT INTO people VALUES ('1', ' ann ', '1990-01-02', 'Oslo'), ('2', 'bob', '1790-01-02', NULL), ('3', 'cy', NULL, NULL), (NULL, 'di', NULL, NULL);
INSERT INTO addresses VALUES ('a', '1', 'Rome', '3'), ('b', '2', 'Bern', NULL), ('c', '9', 'Riga', NULL), ('d', '3', 'Graz', '2');
CALL er.create_entity('qp', 'person');
CALL er.add_dataset('qp', 'address', 'address');
CALL er.add_source('qp', 'file', 'people', key => 'id');
CALL er.add_source('qp', 'file', 'addresses', key => 'id', dataset => 'address', parent_key => 'person');
CALL er.add_cleanser('qp', 'name', 'name', 'initcap(name)');
CALL er.add_check('qp', 'born', $$born > '1900-01-01'$$);
CALL er.add_check('qp', 'dated', 'born IS NOT NULL', 'warn');
CALL er.add_reference('qp', 'landlord', 'landlord', 'qp', dataset => 'address');

CALL er.prepare('qp', 'file', 'quality_prepare', prefix => 'Valid_', suffix => '_0', parent_columns => 'name, city');
TABLE "Valid_qp_0";
TABLE "Valid_address_0";
SELECT dataset, source_key, rule, root_key, source_row FROM "Valid_rejects_0";

-- Without validation, rows are still cast, cleansed and given their parents' columns.
CALL er.prepare('qp', 'file', 'quality_prepare', prefix => 'raw_', validate => false, parent_columns => 'name, city');
TABLE raw_qp;
TABLE raw_address;

-- It has loaded nothing.
SELECT (SELECT count(*) FROM qp.records) AS records, (SELECT count(*) FROM qp.batches) AS batches;

-- No guard stops an empty load, and the columns are the same on every path.
CALL er.run('qp');
TRUNCATE people, addresses;
CALL er.prepare('qp', 'file', 'quality_prepare', prefix => 'empty_', parent_columns => 'name, city');
SELECT count(*) AS tables, columns
FROM (SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum) AS columns
      FROM pg_class JOIN pg_attribute ON attrelid = oid AND attnum > 0
      WHERE relnamespace = 'quality_prepare'::regnamespace AND relname ~ '^(Valid|raw|empty)_' GROUP BY oid) shapes
GROUP BY columns ORDER BY columns COLLATE "C";

-- A delta's child row finds its parent among the records. A second call replaces the rows, and keeps a view of them.
CALL er.add_source('qp', 'file', 'people', key => 'id', load => 'delta');
INSERT INTO addresses VALUES ('e', '1', 'Pisa', NULL);
CREATE VIEW next_step AS TABLE empty_address;
CALL er.prepare('qp', 'file', 'quality_prepare', prefix => 'empty_', parent_columns => 'name, city');
TABLE next_step;

\set VERBOSITY terse
CALL er.prepare('qp', 'file', 'quality_prepare');
CALL er.prepare('qp', 'fiel', 'quality_prepare');
CALL er.prepare('qp', 'file', 'quality_prepare', prefix => 'x', parent_columns => 'nmae');
CALL er.prepare('qp', 'file', 'quality_prepare', prefix => repeat('x', 60));

SET client_min_messages = warning;
DROP SCHEMA quality_prepare CASCADE;
CALL er.drop_entity('qp');
