-- Every routine of the extension, called by roles that lack the right: none shows a value or changes a row.
SET client_min_messages = warning;
\set people 40
\set ECHO none
\i test/fixtures/sources.sql
\i test/fixtures/entities.sql
\i test/fixtures/history.sql
\i test/fixtures/digests.sql
\set ECHO all
CREATE ROLE regress_stranger;
CREATE ROLE regress_reader;
CALL er.grant_access('party', 'regress_reader', 'reader');
CREATE SCHEMA access_routines;
SET search_path = access_routines;

-- Only the records hold this name: it is not published.
UPDATE landing.web SET name = 'Secret', updated = '03/03/2024' WHERE login = 'w2';
CALL er.run('party', '2024-03-03');
CREATE TABLE before AS SELECT digest.tables('party') UNION ALL SELECT digest.tables('landing');

-- Each routine with `filler` for the texts whose names don't say what they are, and once with NULLs.
CREATE TABLE calls AS
SELECT oid::regproc::text AS routine, proargnames[1] = 'entity' AND pronamespace = 'er'::regnamespace AS is_on_entity, filler,
       format(CASE prokind WHEN 'p' THEN 'CALL %s.%I(%s)' ELSE 'SELECT string_agg(r::text, '' '') FROM (SELECT %s.%I(%s)) r' END,
              pronamespace::regnamespace, proname, (
         SELECT string_agg(CASE WHEN name IN ('entity', 'entities') THEN '''party''::text'
                                WHEN type = 'record[]'::regtype THEN 'ARRAY[(''crm'', ''2'')]'
                                WHEN filler IS NULL THEN 'NULL::' || known
                                WHEN type = 'regclass'::regtype THEN '''party.records''::regclass'
                                WHEN name IN ('template', 'relation', 'verified') THEN '''pg_catalog.pg_am''::text'
                                WHEN name = 'type' THEN '''text''::text'
                                WHEN name = 'routine' THEN '''landing.note_batch''::text'
                                ELSE format('%L::%s', CASE WHEN known = 'text' THEN filler WHEN known ~ '\[\]|json' THEN '{}'
                                                           WHEN known ~ 'date|time' THEN '2024-03-03'
                                                           WHEN known = 'bigint' THEN landing.id_of('2')::text ELSE '1' END, known) END,
                           ', ' ORDER BY position)
         FROM unnest(proargtypes::oid[]::regtype[], proargnames[:pronargs]) WITH ORDINALITY argument (type, name, position),
              regexp_replace(type::text, '^"?any.*', 'text') known)) AS statement
FROM pg_proc, unnest(ARRAY['', 'crm', 'party', 'nightly', 'er_records', 'party.records', 'TABLE party.records', 'SELECT * FROM %I', NULL]) filler
WHERE pronamespace IN ('er'::regnamespace, 'er_internal'::regnamespace) AND NOT 'internal'::regtype = ANY (proargtypes);

CREATE FUNCTION outcome(role text, statement text, OUT code text, OUT said text) LANGUAGE plpgsql SET search_path = party AS $$
DECLARE
  detail text;
  hint text;
BEGIN
  EXECUTE format('SET LOCAL ROLE %I', role);
  IF statement LIKE 'CALL%' THEN EXECUTE statement; ELSE EXECUTE statement INTO said; END IF;
  RESET ROLE;
  code := '00000';
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
  SELECT SQLSTATE, concat(SQLERRM, detail, hint) INTO code, said;
END $$;
CREATE TABLE outcomes AS
SELECT role, calls.*, outcome.* FROM calls, unnest('{regress_stranger, regress_reader}'::text[]) role, outcome(role, statement);

SELECT count(DISTINCT routine) > 150 AS many_routines, count(*) FILTER (WHERE code = '42501') > 1000 AS many_refusals FROM outcomes;
-- The name would show if a call let it.
SELECT DISTINCT routine, (outcome(session_user::text, statement)).said LIKE '%Secret%' AS shows_it FROM calls WHERE routine = 'er.explain' AND filler = '';
SELECT role, statement, said FROM outcomes WHERE said LIKE '%Secret%' OR code LIKE 'XX%';
SELECT digest.tables('party') UNION ALL SELECT digest.tables('landing') EXCEPT TABLE before;

-- Of the calls on an entity, these alone do not answer "permission denied".
SELECT DISTINCT role, routine, code FROM outcomes WHERE is_on_entity AND filler = 'crm' AND code <> '42501' ORDER BY 1, 2;

-- The views tell a stranger of no entity, and a table that only shares the marker's name is none.
CREATE TABLE er_entity (id integer);
GRANT USAGE ON SCHEMA access_routines TO PUBLIC;
SELECT entity FROM er.entities WHERE entity IN ('party', 'access_routines');
SET ROLE regress_stranger;
SELECT entity FROM er.entities WHERE entity IN ('party', 'access_routines');

RESET ROLE;
DROP SCHEMA access_routines, digest, landing, party, contract CASCADE;
DROP ROLE regress_stranger, regress_reader;
