-- Runs plpgsql_check on every PL/pgSQL routine of the extension, and fails if it finds anything.
\set ON_ERROR_STOP on
SET client_min_messages = warning;
CREATE EXTENSION er_extension;
CREATE EXTENSION plpgsql_check;

-- Routines name an entity's tables without their schema, so they are checked inside a sample entity.
CREATE TABLE people (id int, name text, born date);
CALL er.create_entity('sample', 'people', exclude => 'id');
SET search_path = sample, public;

CREATE TABLE public.findings AS
SELECT routine.oid::regprocedure AS routine, finding.lineno AS line, finding.level, finding.message
FROM pg_proc routine
JOIN pg_language language ON language.oid = routine.prolang
CROSS JOIN plpgsql_check_function_tb(routine.oid, fatal_errors => false) finding
WHERE routine.pronamespace IN ('er'::regnamespace, 'er_internal'::regnamespace)
  AND language.lanname = 'plpgsql' AND routine.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
  AND finding.message <> 'unused parameter "entity"';  -- a public routine passes all its arguments on

\pset tuples_only on
\pset format unaligned
SELECT format('%s, line %s: %s: %s', routine, line, level, message) FROM public.findings;
DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM public.findings), 'plpgsql_check has findings'; END $$;
