-- Bad names, columns, expressions and rules: each error has a SQLSTATE, the offending name and a hint.
\i test/support/hub.sql
CREATE TABLE a (id int, name text, born date, batch_id int, doc json);
CREATE TABLE twins (id int, "Name" text, "NAME" text);
CREATE TABLE odd (id int, born boolean, at point);
INSERT INTO a VALUES (1, 'Ann');
CALL er.create_entity('party', 'a', exclude => 'id, batch_id');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.run('party');
CREATE TABLE places AS SELECT * FROM row_places('party');

CALL fails($$CALL er.create_entity('x', 'nowhere')$$);
CALL fails($$CALL er.create_entity('x', 'a b')$$);
CALL fails($$CALL er.create_entity('x', 'a', exclude => 'idd')$$);
CALL fails($$CALL er.create_entity('x', 'a')$$);
CALL fails($$CALL er.create_entity('x', 'odd', exclude => 'id, born, at')$$);
CALL fails($$CALL er.create_entity('landing', 'odd')$$);
CALL fails($$CALL er.create_entity('pg_x', 'odd')$$);
CALL fails($$CALL er.create_entity('', 'odd')$$);
CALL fails($$CALL er.create_entity(repeat('x', 64), 'odd')$$);
CALL fails($$CALL er.create_entity(NULL, 'odd')$$);

CALL fails($$CALL er.add_source('praty', 'b', 'a', 'id')$$);
CALL fails($$CALL er.add_source('party', ' ', 'a', 'id')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'idd')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', '')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id name')$$);
CALL fails($$CALL er.add_source('party', 'b', 'twins', 'id')$$);
CALL fails($$CALL er.add_source('party', 'b', 'odd', 'id')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', mapping => 'nmae AS name')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', mapping => 'name AS nmae')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', mapping => 'upper(name)')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', mapping => 'name AS name, id AS name')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', mapping => 'name FROM twins')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', mapping => 'max(name) AS name')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', deleted_when => 'name')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', deleted_when => 'gone')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', deleted_when => 'true) OR (false')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', updated_column => 'id')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', sequence_column => 'id, born')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', sequence_column => 'doc')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', load => 'partial')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', load => NULL)$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', delete_mode => 'hard')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', date_order => 'ydm')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', on_bad_value => 'skip')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', priority => 0)$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', max_deleted => 10)$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', max_rejected => 'NaN')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', dataset => 'homes', parent_key => 'id')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', parent_key => 'id')$$);
CALL fails($$CALL er.drop_source('party', 'b')$$);
CALL fails($$CALL er.enable_source('party', 'A', false)$$);

CALL fails($$CALL er.add_match_rule('party', 'r', 'nmae')$$);
CALL fails($$CALL er.add_match_rule('party', 'r', '')$$);
CALL fails($$CALL er.add_match_rule('party', 'r', 'lower(name')$$);
CALL fails($$CALL er.add_match_rule('party', 'r', 'lower(born)')$$);
CALL fails($$CALL er.add_match_rule('party', 'r', 'name; SELECT 1')$$);
CALL fails($$CALL er.add_match_rule('party', 'r', 'max(name)')$$);
CALL fails($$CALL er.add_match_rule('party', 'r', '(SELECT 1)')$$);
CALL fails($$CALL er.add_match_rule('party', 'r', 'random()')$$);
CALL fails($$CALL er.add_match_rule('party', 'r', 'current_date - born')$$);
CALL fails($$CALL er.add_match_rule('party', 'r', 'name', condition => 'age(a.born) = age(b.born)')$$);
CALL fails($$ALTER SCHEMA party RENAME TO old_party$$);
CALL fails($$CALL er.add_match_rule('party', 'r', 'name', condition => 'born = born')$$);
CALL fails($$CALL er.add_match_rule('party', 'r', 'name', condition => 'a.born')$$);
CALL fails($$CALL er.add_match_rule('party', 'r', 'name', max_shared => 1)$$);
CALL fails($$CALL er.add_match_pairs('party', 'r', 'a', 0.9)$$);
CALL fails($$CALL er.add_match_pairs('party', 'r', 'a', 0.5, 0.9)$$);
CALL fails($$CALL er.add_conflict_rule('party', 'r', 'bron')$$);
CALL fails($$CALL er.drop_rule('party', 'r')$$);
CALL fails($$CALL er.enable_ruleset('party', 'defualt')$$);
CALL fails($$CALL er.copy_ruleset('party', 'default', 'default')$$);
CALL fails($$CALL er.set_survivorship('party', 'nmae: longest')$$);
CALL fails($$CALL er.set_survivorship('party', 'name: longest', keep => 'all')$$);

CALL fails($$CALL er.add_column('party', 'x', 'txet')$$);
CALL fails($$CALL er.add_column('party', 'x', 'int; DROP TABLE a')$$);
CALL fails($$CALL er.add_column('party', 'x', 'record')$$);
CALL fails($$CALL er.add_column('party', 'global_id', 'int')$$);
CALL fails($$CALL er.add_column('party', 'xmin', 'int')$$);
CALL fails($$CALL er.drop_column('party', 'bron')$$);
CALL fails($$CALL er.add_dataset('party', 'd', 'odd', end_date_column => 'ended')$$);
CALL fails($$CALL er.add_hook('party', 'post_merge', 'now')$$);
CALL fails($$CALL er.drop_hook('party', 'post_merge')$$);

CALL fails($$CALL er.run('Party')$$);
CALL fails($$CALL er.run('party', sources => 'a, b')$$);
CALL fails($$CALL er.run('party', skip_guard => 'b')$$);
CALL fails($$CALL er.run('party', as_of => '31/01/2090')$$);
CALL fails($$CALL er.run('party', as_of => 2090)$$);
CALL fails($$CALL er.run('party', as_of => 'infinity')$$);
CALL fails($$CALL er.run('party', validate => NULL)$$);

-- None of them changed anything.
SELECT relation FROM (SELECT * FROM row_places('party') EXCEPT TABLE places) written;
SELECT to_regnamespace('x') IS NULL AS has_no_schema;

-- An expression that fails on a value stops the run. A rule's error names the record.
CALL er.add_match_rule('party', 'r', 'name::int');
\set SHOW_CONTEXT errors
CALL er.run('party');
\set SHOW_CONTEXT never
CALL er.add_source('party', 'a', 'a', 'id', mapping => 'name::date AS born');
CALL er.run('party');
CALL clean_up();
