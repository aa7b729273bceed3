-- A relation that changes between being described and being read gives an error.
\set VERBOSITY sqlstate
SET client_min_messages = warning;
CREATE SCHEMA altered_inputs;
SET search_path = altered_inputs;

-- Reading `first` runs the statement in `plan`.
CREATE TABLE plan AS SELECT 'SELECT' AS statement;
CREATE FUNCTION meddle() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE (SELECT statement FROM altered_inputs.plan);
  RETURN 'a';
END $$;
CREATE VIEW first AS SELECT meddle() AS id, 'x'::text AS name, 'N'::text AS flag;
CREATE VIEW second AS SELECT 'a'::text AS id, 'x'::text AS name, 'N'::text AS flag;
CALL er.create_entity('thing', 'second', exclude => 'id');
CALL er.add_source('thing', 'first', 'first', 'id');
CALL er.add_source('thing', 'second', 'second', 'id');
SELECT count(*) FROM er.diff('first', 'second', 'id');

-- Each of these fails with 42804.
UPDATE plan SET statement = $$DROP VIEW altered_inputs.second;
  CREATE VIEW altered_inputs.second AS SELECT 8::bigint AS id, 8::bigint AS name, 'N'::text AS flag$$;
SELECT * FROM er.diff('first', 'second', 'id');
CALL er.run('thing');
CALL er.detect_hard_deletes('first', 'second', 'id', 'flag', 'Y'::text);

-- The rows of the old side are fetched again at the end, so until then its table cannot be changed: 55006.
CREATE TABLE stored AS SELECT 'b'::text AS id, 'x'::text AS name, 'N'::text AS flag;
UPDATE plan SET statement = 'ALTER TABLE altered_inputs.stored ALTER id TYPE bigint USING 8';
SELECT * FROM er.diff('stored', 'first', 'id');
UPDATE plan SET statement = 'TRUNCATE altered_inputs.stored';
SELECT * FROM er.diff('stored', 'first', 'id');

-- An event trigger retypes the input of er.survive_table when the output is made: 42804.
CREATE FUNCTION meddle_after_ddl() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM altered_inputs.meddle(); END $$;
CREATE EVENT TRIGGER meddle ON ddl_command_end WHEN TAG IN ('CREATE TABLE AS') EXECUTE FUNCTION meddle_after_ddl();
UPDATE plan SET statement = 'ALTER TABLE altered_inputs.stored ALTER name TYPE bigint USING 8';
CALL er.survive_table('stored', 'survivors', 'id', '');
DROP EVENT TRIGGER meddle;

-- A session's way of quoting does not make a change of owner look like a new name.
SET quote_all_identifiers = on;
ALTER SCHEMA thing OWNER TO CURRENT_USER;
ALTER SCHEMA thing RENAME TO other;
RESET quote_all_identifiers;

DROP SCHEMA thing, altered_inputs CASCADE;
