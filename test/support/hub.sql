\set ECHO none
-- What the regression tests of the hub share. They work in schema landing, and end with CALL clean_up().
\set SHOW_CONTEXT never
\pset footer off
SET DateStyle = ISO;
SET TimeZone = UTC;
SET client_min_messages = warning;
CREATE SCHEMA landing;
SET search_path = landing;

CREATE TABLE earlier_entities AS SELECT entity FROM er.entities;

CREATE PROCEDURE clean_up() LANGUAGE plpgsql SET client_min_messages = warning AS $$
DECLARE
  name text;
BEGIN
  FOR name IN SELECT entity FROM er.entities EXCEPT TABLE landing.earlier_entities LOOP
    CALL er.drop_entity(name, cascade => true);
  END LOOP;
  DROP SCHEMA landing CASCADE;
END $$;

-- Each ID with its records, on one line: "1: a1 b1; 2: a2". A record that waits for its ID is under "-".
CREATE FUNCTION ids(entity text DEFAULT 'party') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  line text;
BEGIN
  EXECUTE format($query$
    SELECT string_agg(coalesce(global_id::text, '-') || ': ' || records, '; ' ORDER BY global_id)
    FROM (SELECT global_id, string_agg(source_name || source_key, ' ' ORDER BY source_name, source_key) AS records
          FROM %I.xref GROUP BY global_id) entities $query$, entity) INTO line;
  RETURN line;
END $$;

-- Warns of the SQLSTATE, message and hint with which the statement fails.
CREATE PROCEDURE fails(statement text) LANGUAGE plpgsql AS $$
DECLARE
  hint text;
BEGIN
  EXECUTE statement;
  RAISE WARNING 'it did not fail';
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
  RAISE WARNING '% %', SQLSTATE, SQLERRM USING HINT = coalesce(nullif(hint, ''), '(none)');
END $$;

-- A digest of where each stored row lies, which any write changes.
CREATE FUNCTION row_places(entity text) RETURNS TABLE (relation text, places text) LANGUAGE plpgsql AS $$
BEGIN
  FOR relation IN SELECT tablename FROM pg_tables WHERE schemaname = entity LOOP
    EXECUTE format('SELECT md5(string_agg(ctid::text, '''' ORDER BY ctid)) FROM %I.%I', entity, relation) INTO places;
    RETURN NEXT;
  END LOOP;
END $$;

CREATE FUNCTION tables_written_by(statement text, entity text DEFAULT 'party') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  before jsonb := (SELECT jsonb_object_agg(relation, places) FROM landing.row_places(entity));
BEGIN
  EXECUTE statement;
  RETURN (SELECT string_agg(relation, ' ' ORDER BY relation COLLATE "C") FROM landing.row_places(entity)
          WHERE places IS DISTINCT FROM before ->> relation);
END $$;
\set ECHO all
