-- Quality rules where they meet overrides, files, dropped columns, two sources and er.erase.
CREATE SCHEMA quality_edges;
SET search_path = quality_edges;
SET client_min_messages = warning;
\pset format unaligned
\pset null -
CREATE TABLE a (id text, name text, age text);
CREATE TABLE b (LIKE a);
CREATE TABLE a_ties (person text, other text);
CREATE TABLE b_ties (LIKE a_ties);
INSERT INTO a VALUES ('one', 'Ann', '1'), ('2', 'Bob', '2'), ('3', '  Cy ', 'old');
INSERT INTO b VALUES ('1', 'Ann', '1'), ('2', 'Di', '2');
INSERT INTO a_ties VALUES ('one', '2');
INSERT INTO b_ties VALUES ('1', '2');
CALL er.create_entity('qe', 'a', exclude => 'id');
CALL er.add_dataset('qe', 'ties', 'a_ties', exclude => 'person');
CALL er.add_source('qe', 'a', 'a', key => 'id');
CALL er.add_source('qe', 'b', 'b', key => 'id');
CALL er.add_source('qe', 'a', 'a_ties', key => 'other', dataset => 'ties', parent_key => 'person');
CALL er.add_source('qe', 'b', 'b_ties', key => 'other', dataset => 'ties', parent_key => 'person');
CALL er.add_match_rule('qe', 'name', 'name');
CALL er.add_check('qe', 'young', $$age <> 'old'$$, suite => 'ages');
CALL er.add_cleanser('qe', 'shout', 'name', 'upper(name)', phase => 'golden');
CALL er.add_check('qe', 'loud', 'name = upper(name)', phase => 'golden');
CALL er.add_reference('qe', 'tie', 'other', 'qe', dataset => 'ties');
CALL er.run('qe');

-- One key means Bob in one source and Di in the other, so the two rows are distinct.
SELECT other, name FROM qe.golden_ties JOIN qe.golden ON golden.global_id = tie_global_id ORDER BY 2;

-- No cleanser changes a steward's value, and checks see it.
SELECT global_id AS ann FROM qe.golden WHERE name = 'ANN' \gset
CALL er.override('qe', :ann, 'name', 'McKay');
SELECT name, rule FROM qe.violations JOIN qe.golden USING (global_id);

-- A suite cannot stay as it was once its column is gone. A file's reject comes in without its padding.
CALL er.drop_rule('qe', 'young');
CALL er.drop_column('qe', 'age');
CALL er.reapply('qe', 'default');
CALL er.reapply('qe');
SELECT format('[%s]', name) AS name FROM qe.records WHERE source_key = '3';

-- What refers to an erased person is withheld, and no other row names that person as its root.
CALL er.add_check('qe', 'not_bad', $$name <> 'Bad'$$);
CALL er.run('qe');
SELECT global_id AS di FROM qe.golden WHERE name = 'DI' \gset
CALL er.erase('qe', :di);
CALL er.run('qe');
SELECT source_name, dataset, source_key, rule FROM qe.rejects;
UPDATE a SET name = 'Bad' WHERE id = '2';
CALL er.add_check('qe', 'not_bad', $$name NOT IN ('Bad', 'Bob')$$);
SELECT global_id AS bob FROM qe.golden WHERE name = 'BOB' \gset
CALL er.run('qe');
SELECT root_dataset, root_key, root_rule FROM qe.rejects WHERE source_name = 'a' AND dataset = 'ties';
CALL er.erase('qe', :bob);
SELECT root_dataset, root_key, root_rule FROM qe.rejects WHERE source_name = 'a' AND dataset = 'ties';
SELECT count(*) FROM er.verify('qe');

DROP SCHEMA quality_edges CASCADE;
CALL er.drop_entity('qe');
