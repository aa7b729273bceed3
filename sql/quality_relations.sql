-- Parents, references and error consolidation.
CREATE SCHEMA quality_relations;
SET search_path = quality_relations;
SET client_min_messages = warning;
\pset format unaligned
\pset null -
CREATE TABLE people (id text, name text, age int);
CREATE TABLE phones (id text, person text, phone text);
CALL er.create_entity('fam', 'people', exclude => 'id');
CALL er.add_dataset('fam', 'phones', 'phones', exclude => 'id, person');
CALL er.add_source('fam', 'crm', 'people', key => 'id', load => 'delta');
CALL er.add_source('fam', 'crm', 'phones', key => 'id', load => 'delta', dataset => 'phones', parent_key => 'person');
CALL er.add_check('fam', 'age', 'age >= 0');
CREATE VIEW kept_out AS
SELECT dataset, source_key, rule, root_dataset, root_key, root_rule FROM fam.rejects ORDER BY dataset NULLS FIRST, 2, 3;
CREATE VIEW published AS SELECT name, phone FROM fam.golden LEFT JOIN fam.golden_phones USING (global_id) ORDER BY 1, 2;

-- A child row comes on Monday, and its parent on Tuesday.
INSERT INTO phones VALUES ('p1', 'a', '111'), ('p0', NULL, '000');
CALL er.run('fam');
SELECT source_key, rule, message FROM fam.rejects ORDER BY 1;
SELECT dataset, rows_read, rows_rejected, skipped FROM fam.batch_steps WHERE step = 'validate' ORDER BY step_no;
TRUNCATE phones;
INSERT INTO people VALUES ('a', 'Ann', 30);
INSERT INTO phones VALUES ('p0', 'a', '000');
CALL er.run('fam');
TABLE published;

-- A rejected record takes its incoming child rows with it, and keeps those that it had. They come in when it does.
TRUNCATE people, phones;
INSERT INTO people VALUES ('a', 'Anne', -1), ('b', 'Bob', -1);
INSERT INTO phones VALUES ('p0', 'a', '000'), ('p1', 'a', '112'), ('p2', 'b', '222');
CALL er.run('fam');
TABLE kept_out;
TABLE published;
TRUNCATE phones;
UPDATE people SET age = 40;
CALL er.run('fam');
TABLE kept_out;
TABLE published;

-- What came in unchecked is checked by the next run that validates.
TRUNCATE people;
INSERT INTO people VALUES ('c', 'Cy', -1);
INSERT INTO phones VALUES ('p3', 'c', '333'), ('p4', 'd', '444');
CALL er.run('fam', validate => false);
TABLE kept_out;
TRUNCATE people, phones;
CALL er.run('fam');
TABLE kept_out;
DROP VIEW kept_out, published;
CALL er.drop_entity('fam');

-- Parties related to parties in error drop out in turn: d -> c -> b -> a, with a cycle e <-> f and one g <-> h -> a.
TRUNCATE people;
INSERT INTO people SELECT id, upper(id), CASE id WHEN 'a' THEN -1 ELSE 1 END FROM unnest('{a,b,c,d,e,f,g,h,i}'::text[]) id;
CREATE TABLE ties (person text, other text);
INSERT INTO ties VALUES ('b', 'a'), ('c', 'b'), ('d', 'c'), ('e', 'f'), ('f', 'e'), ('g', 'h'), ('h', 'g'), ('h', 'a'), ('i', NULL);
CALL er.create_entity('party', 'people', exclude => 'id');
CALL er.add_dataset('party', 'ties', 'ties', exclude => 'person');
CALL er.add_source('party', 'crm', 'people', key => 'id');
CALL er.add_source('party', 'crm', 'ties', key => 'person, other', dataset => 'ties', parent_key => 'person');
CALL er.add_match_rule('party', 'name', 'name');
CALL er.add_check('party', 'age', 'age >= 0');
CALL er.add_reference('party', 'tie', 'other', 'party', dataset => 'ties', on_error => 'parent');
CREATE VIEW kept_out AS SELECT source_key, rule, root_key, root_rule FROM party.rejects WHERE dataset IS NULL ORDER BY 1;
CREATE VIEW live AS SELECT string_agg(source_key, '' ORDER BY source_key) AS live FROM party.xref;
CREATE VIEW last_changed AS SELECT changed FROM party.batches ORDER BY batch_id DESC LIMIT 1;
CALL er.run('party');
TABLE kept_out;
SELECT dataset, source_key, message FROM party.rejects WHERE source_key IN ('c', '(c,b)', '(g,h)') ORDER BY 2;
TABLE live;
CALL er.run('party');
TABLE last_changed;

-- Each names its nearest root.
INSERT INTO ties VALUES ('c', 'nobody');
CALL er.run('party');
TABLE kept_out;
DELETE FROM ties WHERE other = 'nobody';

-- Once the cause is mended, all come in. A bad row then stops nobody, as its record has a good version.
UPDATE people SET age = 1;
CALL er.run('party');
TABLE live;
UPDATE people SET age = -1 WHERE id = 'a';
CALL er.run('party');
TABLE kept_out;
TABLE live;

-- A new tie to nobody rejects its parent, which keeps its last good version.
INSERT INTO ties VALUES ('i', 'nobody');
CALL er.run('party');
TABLE kept_out;
TABLE live;
CALL er.run('party');
TABLE last_changed;
DELETE FROM ties WHERE other = 'nobody';

-- A delete spreads through the stored rows, as it would in a first load. So does its undoing.
DELETE FROM people WHERE id = 'a';
CALL er.run('party');
TABLE kept_out;
TABLE live;
CALL er.run('party');
TABLE last_changed;
CALL er.rollback('party');
TABLE live;
INSERT INTO people VALUES ('a', 'A', 1);
CALL er.run('party');
TABLE kept_out;
TABLE live;

-- A key that comes twice, once unchanged, counts as rejected for its new child rows too.
INSERT INTO people VALUES ('i', 'I', 2);
INSERT INTO ties VALUES ('i', 'a');
CALL er.run('party');
SELECT source_key, rule, root_rule FROM party.rejects ORDER BY 1;
DELETE FROM people WHERE age = 2;

-- The ID follows a merge in the same entity at once.
CREATE VIEW tied AS
SELECT string_agg(t.other || '=' || x.source_key, ' ' ORDER BY t.other, x.source_key) AS tied
FROM party.golden_ties t JOIN party.xref x ON x.global_id = t.tie_global_id WHERE t.other IN ('c', 'f');
TABLE tied;
UPDATE people SET name = 'C' WHERE id = 'f';
CALL er.run('party');
TABLE tied;

-- A row comes in with its target, though its own source is not read.
CREATE TABLE clerks (id text, boss text);
CREATE TABLE bosses (LIKE clerks);
INSERT INTO clerks VALUES ('c', 'b');
CALL er.create_entity('staff', 'clerks', exclude => 'id');
CALL er.add_source('staff', 'clerks', 'clerks', 'id');
CALL er.add_source('staff', 'bosses', 'bosses', 'id');
CALL er.add_reference('staff', 'boss', 'boss', 'staff', target_source => 'bosses');
CALL er.run('staff');
INSERT INTO bosses VALUES ('b', NULL);
CALL er.run('staff', sources => 'bosses');
SELECT (SELECT count(*) FROM staff.golden) AS golden, (SELECT count(*) FROM staff.rejects) AS rejects;
CALL er.drop_entity('staff');

-- Between entities. The group runs the referenced one first.
CREATE TABLE deals (id int, buyer text, broker text);
INSERT INTO deals VALUES (1, 'd', 'i'), (2, 'j', 'i'), (3, 'i', 'j');
CALL er.create_entity('deal', 'deals', exclude => 'id', batch_group => 'nightly');
CALL er.create_entity('party', 'people', exclude => 'id', batch_group => 'nightly');
CALL er.add_source('deal', 'sales', 'deals', key => 'id');
CALL er.add_reference('deal', 'buyer', 'buyer', 'party', target_source => 'crm');
CALL er.add_reference('deal', 'broker', 'broker', 'party', target_source => 'crm', on_error => 'warn');
CREATE VIEW dealt AS
SELECT buyer, b.name AS buyer_name, broker, k.name AS broker_name FROM deal.golden
LEFT JOIN party.golden b ON b.global_id = buyer_global_id LEFT JOIN party.golden k ON k.global_id = broker_global_id ORDER BY 1;
CREATE VIEW problems AS
SELECT 'reject' AS kind, source_key, message FROM deal.rejects UNION ALL SELECT 'warning', source_key, message FROM deal.violations
ORDER BY 1, 2;
CALL er.run_group('nightly');
TABLE dealt;
TABLE problems;
INSERT INTO people VALUES ('j', 'J', 1);
CALL er.run_group('nightly');
TABLE dealt;
TABLE problems;

-- The ID follows the target's merge at this entity's next run.
UPDATE people SET name = 'I' WHERE id = 'j';
CALL er.run('party');
CALL er.run('deal');
TABLE dealt;
DELETE FROM people WHERE id = 'j';
CALL er.run_group('nightly');
TABLE dealt;
TABLE problems;
CALL er.run_group('nightly');
SELECT count(*) AS rows_written FROM deal.er_applied WHERE batch_id = (SELECT max(batch_id) FROM deal.batches);

-- Dropping a reference lets its rejects in, and drops its column.
DROP VIEW dealt;
CALL er.drop_rule('deal', 'buyer');
CALL er.run('deal');
SELECT * FROM deal.golden_as_of(1) LIMIT 0;
SELECT count(*) FROM deal.golden;

\set VERBOSITY terse
CALL er.add_reference('deal', 'r', 'buyer', 'praty');
CALL er.add_reference('deal', 'r', 'byuer', 'party');
CALL er.add_reference('deal', 'r', 'buyer', 'party', target_source => 'erp');
CALL er.add_reference('deal', 'r', 'buyer', 'party', on_error => 'ignore');
CALL er.drop_column('deal', 'broker');
CALL er.run_group('nihgtly');

-- If one of a group fails, none has run.
INSERT INTO people VALUES ('k', 'K', 1);
ALTER TABLE deals RENAME TO gone;
CALL er.run_group('nightly');
ALTER TABLE gone RENAME TO deals;
TABLE live;
SELECT status FROM deal.batches ORDER BY batch_id DESC LIMIT 1;

-- A reference reads the other entity with its own owner's rights.
CREATE ROLE regress_quality_owner;
GRANT USAGE ON SCHEMA quality_relations TO regress_quality_owner;
CREATE SCHEMA spy AUTHORIZATION regress_quality_owner;
SET ROLE regress_quality_owner;
CALL er.create_entity('spy', 'deals', exclude => 'id');
CALL er.add_reference('spy', 'r', 'buyer', 'party', target_source => 'crm');
RESET ROLE;
CALL er.grant_access('party', 'regress_quality_owner', 'reader');
CALL er.add_reference('spy', 'r', 'buyer', 'party', target_source => 'crm');

-- An entity is not dropped while another refers to it, even one that its owner cannot read. Its own references do not count.
\set VERBOSITY default
\set SHOW_CONTEXT never
CALL er.drop_entity('party');
CALL er.add_reference('deal', 'watcher', 'broker', 'spy');
SET ROLE regress_quality_owner;
CALL er.drop_entity('spy');
SELECT er_internal.entities_referring_to('party');
RESET ROLE;
CALL er.drop_entity('spy', cascade => true);
CALL er.run('deal');

SET client_min_messages = warning;
DROP SCHEMA quality_relations CASCADE;
CALL er.drop_entity('deal');
CALL er.drop_entity('party');
DROP OWNED BY regress_quality_owner;
DROP ROLE regress_quality_owner;
