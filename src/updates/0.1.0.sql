\echo Use "ALTER EXTENSION er_extension UPDATE" to load this file. \quit

-- The hand-written part of the update from release 0.1.0: what CREATE OR REPLACE cannot do. Objects in schema er are
-- replaced in place, so that users' views on them and their privileges survive. test/tap/update.pl shows what is missing.

DROP EVENT TRIGGER er_refuse_rename;

-- Internal routines may come, go and change their arguments freely, so all are dropped but those that an aggregate or
-- a view needs. Entities call some of them by name, and find the new ones.
DO $$
DECLARE
  routine regprocedure;
BEGIN
  FOR routine IN
    SELECT oid FROM pg_proc
    WHERE pronamespace = 'er_internal'::regnamespace
      AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid = pg_proc.oid)
  LOOP
    EXECUTE format('DROP ROUTINE %s', routine);
  END LOOP;
END $$;

-- Make inserts the current SQL files here, with CREATE OR REPLACE for CREATE and without their GRANT statements.
