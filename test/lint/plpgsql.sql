-- Runs plpgsql_check on every PL/pgSQL routine of the extension, and fails if it finds anything.
\set ON_ERROR_STOP on
SET client_min_messages = warning;
CREATE EXTENSION er_extension;
CREATE EXTENSION plpgsql_check;

-- Routines name an entity's tables without their schema, so they are checked inside a sample entity.
CREATE TABLE people AS SELECT 1 AS id, 'Ann' AS name, date '2000-01-01' AS born;
CALL er.create_entity('sample', 'people', exclude => 'id');
CALL er.add_source('sample', 'crm', 'people', key => 'id');
CALL er.run('sample');  -- the first load builds the indexes
SET search_path = sample, public;

CREATE FUNCTION public.findings_in(migrations boolean) RETURNS TABLE (routine regprocedure, line integer, level text, message text)
LANGUAGE sql AS $$
  SELECT routine.oid, finding.lineno, finding.level, finding.message
  FROM pg_proc routine
  JOIN pg_language language ON language.oid = routine.prolang
  CROSS JOIN plpgsql_check_function_tb(routine.oid, fatal_errors => false) finding
  WHERE routine.pronamespace IN ('er'::regnamespace, 'er_internal'::regnamespace)
    AND language.lanname = 'plpgsql' AND routine.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
    AND (routine.proname LIKE '%\_from\_1') = migrations
    AND finding.message <> 'unused parameter "entity"'  -- a public routine passes all its arguments on
    AND NOT (finding.message LIKE 'OUT variable % is maybe unmodified' AND routine.prosrc LIKE '%RETURN QUERY EXECUTE%')
$$;

CREATE TABLE public.findings AS SELECT * FROM findings_in(migrations => false);

-- A migration also reads columns that format 1 had.
ALTER TABLE er_requests ADD records integer[], ADD old_ids bigint[], ADD groups integer[];
ALTER TABLE er_past_requests ADD records integer[], ADD old_ids bigint[], ADD groups integer[];
INSERT INTO public.findings SELECT * FROM findings_in(migrations => true);

\pset tuples_only on
\pset format unaligned
SELECT format('%s, line %s: %s: %s', routine, line, level, message) FROM public.findings;
DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM public.findings), 'plpgsql_check has findings'; END $$;
