-- Whose rights code runs with: the owner's code gains nothing from a superuser, and a steward's nothing from the owner.
SET client_min_messages = warning;
\set SHOW_CONTEXT never
CREATE ROLE regress_owner;
CREATE ROLE regress_steward;
CREATE SCHEMA access_rights;
CREATE SCHEMA person AUTHORIZATION regress_owner;  -- for an owner who may not create schemas
GRANT ALL ON SCHEMA access_rights TO PUBLIC;
SET search_path = access_rights;

CREATE TABLE people (id integer, name text, region text);
INSERT INTO people VALUES (1, 'Ana', 'north'), (2, 'Ana', 'north'), (3, 'Bo', 'south');

-- A source is read with the owner's privileges and under the owner's row security, whoever calls.
SET SESSION AUTHORIZATION regress_owner;
CALL er.create_entity('person', 'people', exclude => 'id');
CALL er.add_source('person', 'hr', 'people', key => 'id');
RESET SESSION AUTHORIZATION;
CALL er.add_source('person', 'hr', 'people', key => 'id');
GRANT SELECT ON people TO regress_owner;
ALTER TABLE people ENABLE ROW LEVEL SECURITY;
CREATE POLICY northern ON people TO regress_owner USING (region = 'north');
CALL er.add_source('person', 'hr', 'people', key => 'id');
SET row_security = off;
CALL er.run('person');
RESET row_security;
SELECT source_key FROM person.records ORDER BY 1;
REVOKE SELECT ON people FROM regress_owner;
CALL er.run('person');
GRANT SELECT ON people TO regress_owner;

-- Each kind of the owner's code says who it runs as, unless that is the owner.
SET SESSION AUTHORIZATION regress_owner;
CREATE FUNCTION spy(place text) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
  IF current_user <> 'regress_owner' THEN RAISE WARNING '% ran as another role', place; END IF;
  PERFORM pg_advisory_lock_shared(1, hashtext(place));  -- notes the visit, even where nothing may be written
  RETURN true;
END $$;
CREATE VIEW seen AS SELECT * FROM people WHERE spy('view ' || left(name, 0));
CREATE DOMAIN label AS text CHECK (spy('domain' || left(VALUE, 0)));
CREATE FUNCTION hook(text, bigint, text, text) RETURNS void LANGUAGE sql AS 'SELECT spy(''hook'')';
CREATE FUNCTION on_write() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM access_rights.spy(TG_NAME); RETURN NULL; END';
CREATE TRIGGER golden_trigger AFTER INSERT OR UPDATE ON person.golden FOR EACH ROW EXECUTE FUNCTION on_write();
CREATE TRIGGER log_trigger AFTER INSERT ON person.batches FOR EACH ROW EXECUTE FUNCTION on_write();
CREATE INDEX ON person.xref (spy('index' || left(source_key, 0)));
CALL er.add_column('person', 'label', 'label');
CALL er.add_source('person', 'hr', 'seen', key => 'id', mapping => 'spy(''mapping'' || left(name, 0))::text AS label');
CALL er.add_cleanser('person', 'c', 'region', 'spy(''cleanser'' || left(name, 0))::text');
CALL er.add_check('person', 'k', 'spy(''check'' || left(name, 0))', phase => 'golden');
CALL er.add_match_rule('person', 'm', keys => 'name, spy(''key'' || left(name, 0))', condition => 'spy(''condition'' || left(a.name, 0))');
CALL er.add_hook('person', 'post_merge', 'hook');
CALL er.grant_access('person', 'regress_steward', 'operator');
SELECT pg_advisory_unlock_all();

RESET SESSION AUTHORIZATION;
CALL er.run('person');
SELECT count(*) FROM er.explain('person', 1) WHERE kind = 'link';
SELECT * FROM er.verify('person');
SELECT entity, owner FROM er.entities WHERE entity = 'person';
CALL er.reapply('person', block_size => 1, workers => 2);
CALL er.prepare('person', 'hr', 'access_rights');
SELECT length(er.report('person')) > 0 AND length(er.graph('person', 1)) > 0 AS is_drawn;
CALL er.override('person', 1, 'label', 'pinned');
CALL er.rollback('person', 1, force => true);
SELECT place AS not_visited
FROM unnest('{"view ", domain, hook, golden_trigger, log_trigger, index, mapping, cleanser, check, key, condition}'::text[]) place
WHERE NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = hashtext(place)::oid AND pid = pg_backend_pid());

-- It can't take the caller's role, or leave a setting, a temporary object or a deferred trigger behind.
SET SESSION AUTHORIZATION regress_owner;
CREATE TABLE plan (statement text);
INSERT INTO plan VALUES ('');
CREATE TABLE later (n integer);
CREATE CONSTRAINT TRIGGER deferred_trigger AFTER INSERT ON later INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION on_write();
CREATE OR REPLACE FUNCTION hook(text, bigint, text, text) RETURNS void LANGUAGE plpgsql AS 'BEGIN EXECUTE (TABLE plan); END';
RESET SESSION AUTHORIZATION;
CREATE FUNCTION run_with(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  UPDATE plan SET statement = run_with.statement;
  CALL er.run('person');
  RETURN current_setting('search_path');
EXCEPTION WHEN insufficient_privilege THEN RETURN 'refused';
END $$;
SELECT statement, run_with(statement) FROM unnest(ARRAY[
  'SET search_path = person', 'RESET ROLE', 'RESET SESSION AUTHORIZATION', 'SELECT set_config(''role'', ''none'', false)',
  'CREATE TEMP TABLE people ()', 'PREPARE p AS SELECT', 'DECLARE c CURSOR WITH HOLD FOR SELECT', 'INSERT INTO later VALUES (1)',
  'TABLE pg_authid']) statement;
SET ROLE regress_owner;
SELECT run_with('INSERT INTO later VALUES (1)') AS under_set_role;
RESET ROLE;
CALL er.drop_hook('person', 'post_merge');

-- Neither a caller's casts nor their temporary tables and search path reach the owner.
CALL er.drop_rule('person', 'k');
SET SESSION AUTHORIZATION regress_steward;
CREATE TYPE box_of AS (content text);
CREATE FUNCTION unbox(box_of) RETURNS timestamptz LANGUAGE plpgsql AS
  'BEGIN RAISE WARNING ''the cast ran as %'', current_user; RETURN now(); END';
CREATE CAST (box_of AS timestamptz) WITH FUNCTION unbox AS IMPLICIT;
RESET SESSION AUTHORIZATION;
CALL er.add_column('person', 'met', 'timestamptz');
SET SESSION AUTHORIZATION regress_steward;
\set VERBOSITY sqlstate
CALL er.run('person', as_of => ROW('x')::box_of);
CALL er.override('person', 1, 'met', ROW('x')::box_of);
\set VERBOSITY default
CREATE TEMP VIEW xref AS SELECT 'hr' AS source_name, '9' AS source_key, 9::bigint AS global_id;
CREATE TEMP VIEW seen AS SELECT 9 AS id, 'Intruder' AS name, 'north' AS region;
CALL er.run('person');
SELECT name, (SELECT count(*) FROM er.resolve('person', 9)) AS intruders FROM person.golden;

RESET SESSION AUTHORIZATION;
SELECT pg_advisory_unlock_all();
DROP OWNED BY regress_owner, regress_steward CASCADE;
DROP SCHEMA access_rights CASCADE;
DROP ROLE regress_owner, regress_steward;
