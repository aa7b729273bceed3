-- Changing an entity: columns, sources, rules, the configuration log, and er.drop_entity.
\i test/support/hub.sql
CREATE DOMAIN required AS text NOT NULL;
CREATE TABLE a (id serial PRIMARY KEY, name required, code varchar(5) NOT NULL DEFAULT 'x', email text COLLATE "C");
CREATE TABLE b (id int, email text, age text);
INSERT INTO a VALUES (1, 'Ann', '007', 'x'), (2, 'Bob', '8', 'y');
INSERT INTO b VALUES (1, 'x', '30');
CREATE PROCEDURE set_up() LANGUAGE sql AS $$
  CALL er.create_entity('party', 'a', exclude => 'id', batch_group => 'nightly');
  CALL er.add_source('party', 'a', 'a', 'id');
  CALL er.add_source('party', 'b', 'b', 'id');
  CALL er.add_match_rule('party', 'email', 'email');
  CALL er.set_survivorship('party', 'name: longest');
$$;
CALL set_up();
CALL er.run('party');
SELECT entity, batch_group, owner = current_user AS is_mine FROM er.entities WHERE entity = 'party';
-- Attributes keep their types, and may be NULL.
SELECT attname, format_type(atttypid, atttypmod), attnotnull, attcollation = 950 AS is_c FROM pg_attribute
WHERE attrelid = 'party.golden'::regclass AND attnum > 0 ORDER BY attnum;
-- A set-up script can be run twice.
CALL set_up();
SELECT tables_written_by($$CALL er.run('party')$$);

-- A new column is filled by the sources that have it. The past has NULL there.
CALL er.add_column('party', 'age', 'smallint');
CALL er.run('party');
SELECT global_id, age, batch_id, (SELECT age FROM party.golden_as_of(1) WHERE global_id = 1) AS age_then FROM party.golden ORDER BY 1;
SELECT * FROM party.compare(1, 3);
-- Adding it again changes its type, unless that would change a stored value.
CALL er.add_column('party', 'age', 'numeric(4, 1)');
CALL fails($$CALL er.add_column('party', 'code', 'int')$$);
CALL fails($$CALL er.add_column('party', 'code', 'varchar(2)')$$);
CALL fails($$CALL er.add_column('party', 'name', 'date')$$);
CALL fails($$CALL er.add_column('party', 'age', 'date')$$);
CALL er.run('party');
SELECT age FROM party.golden WHERE global_id = 1;

-- A column cannot be dropped from under a rule, a mapping or a user's view.
CALL fails($$CALL er.drop_column('party', 'email')$$);
CALL fails($$CALL er.drop_column('party', 'name')$$);
CALL er.add_source('party', 'b', 'b', 'id', mapping => 'age::int + 1 AS age');
CALL fails($$CALL er.drop_column('party', 'age')$$);
CREATE VIEW codes AS SELECT code FROM party.golden;
CALL fails($$CALL er.drop_column('party', 'code')$$);
DROP VIEW codes;
-- It takes its history, lineage and overrides with it. One of the same name starts afresh.
CALL er.override('party', 1, 'code', 'pin');
CALL er.drop_column('party', 'code');
SELECT * FROM party.golden_as_of(1) ORDER BY 1;
SELECT (SELECT count(*) FROM party.decisions) AS decisions, (SELECT count(*) FROM party.lineage WHERE attribute = 'code') AS lineage;
CALL er.add_column('party', 'code', 'int');
CALL er.run('party');
SELECT global_id, code FROM party.golden ORDER BY 1;

-- Without the rule the entity splits, and without the source its records are deleted. Both can come back.
CALL er.drop_rule('party', 'email');
CALL er.run('party');
SELECT ids();
CALL er.drop_source('party', 'b');
CALL er.run('party');
SELECT ids(), (SELECT record_state FROM party.records WHERE source_name = 'b');
CALL er.add_source('party', 'b', 'b', 'id');
CALL er.run('party');
SELECT ids(), (SELECT count(*) FROM er.verify('party')) AS problems;

-- Each change is logged, and no failed one.
UPDATE party.guid_policy SET manual_approval = true WHERE action = 'merge';
CALL er.enable_source('party', 'b', false);
SELECT string_agg(routine, ' ' ORDER BY config_version), bool_and(changed_by = session_user AND changed_at <= now()) AS is_signed
FROM party.configuration_log WHERE config_version > 10 \gx
SELECT routine, arguments FROM party.configuration_log ORDER BY config_version DESC LIMIT 2;

-- er.drop_entity leaves alone what users have built on it, unless told.
CREATE VIEW names AS SELECT name FROM party.golden;
CALL fails($$CALL er.drop_entity('party')$$);
DROP VIEW names;
CREATE TABLE party.mine ();
CALL fails($$CALL er.drop_entity('party')$$);
DROP TABLE party.mine;
CALL er.add_dataset('party', 'extra', 'b');

-- A dataset's objects take the name of no index, and replace nothing of the user's.
CREATE VIEW party.records_vip AS SELECT source_name FROM party.records;
CREATE TYPE party.lineage_kind AS ENUM ();
CREATE FUNCTION party.golden_old_as_of(bigint) RETURNS int LANGUAGE sql AS 'SELECT 1';
CALL fails($$CALL er.add_dataset('party', 'pkey', 'b')$$);
CALL fails($$CALL er.add_dataset('party', 'er_no_idx', 'b')$$);
CALL fails($$CALL er.add_dataset('party', 'extra_er_until_idx', 'b')$$);
CALL fails($$CALL er.add_dataset('party', 'vip', 'b')$$);
CALL fails($$CALL er.add_dataset('party', 'kind', 'b')$$);
CALL fails($$CALL er.add_dataset('party', 'old', 'b')$$);
DROP VIEW party.records_vip;
DROP TYPE party.lineage_kind;
DROP FUNCTION party.golden_old_as_of;
ALTER TABLE party.golden_extra ADD note text;
CALL er.add_dataset('party', 'extra', 'b');
SELECT count(note) FROM party.golden_extra_as_of(0);
CALL er.drop_entity('party');
SELECT to_regnamespace('party') IS NULL AS is_gone, (SELECT count(*) FROM a) AS source_rows;
CALL clean_up();
