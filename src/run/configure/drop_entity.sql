CREATE PROCEDURE er.drop_entity(entity text, cascade boolean DEFAULT false)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.drop_entity IS 'drops an entity and all its data; with cascade, what users have built on it too';

-- The other entities that have a reference to it, whoever owns them.
CREATE FUNCTION er_internal.entities_referring_to(entity text) RETURNS text[] STABLE STRICT
LANGUAGE c AS 'MODULE_PATHNAME', 'er_entities_referring_to';

CREATE PROCEDURE er_internal.drop_entity(entity text, cascade boolean) LANGUAGE plpgsql SET client_min_messages = warning AS $$
DECLARE
  referring text;
BEGIN
  IF cascade THEN
    EXECUTE format('DROP SCHEMA %I CASCADE', entity);
    RETURN;
  END IF;
  referring := array_to_string(er_internal.entities_referring_to(entity), '", "');
  IF referring <> '' THEN
    RAISE dependent_objects_still_exist USING MESSAGE = format('entity "%s" is referred to by "%s"', entity, referring),
      HINT = 'Drop the references with er.drop_rule first. With cascade => true they stay, and stop their entities'' runs '
             'until this one is made again.';
  END IF;
  CALL er_internal.drop_own_objects(entity);
END $$;

-- Drops the schema, unless it holds more than the extension made, or anything depends on that.
CREATE PROCEDURE er_internal.drop_own_objects(entity text) LANGUAGE plpgsql AS $$
DECLARE
  schema oid := (SELECT oid FROM pg_namespace WHERE nspname = current_schema);
  own_relations text[] := er_internal.own_relations();
  own_functions text[] := ARRAY['changes_since', 'compare', 'er_ruling'] || ARRAY(SELECT name || '_as_of' FROM er_tables WHERE published);
  statements text[] := ARRAY(
    SELECT format('DROP %s %s', kind, string_agg(name, ', '))
    FROM (SELECT 2, 'FUNCTION', oid::regprocedure::text FROM pg_proc WHERE pronamespace = schema AND proname = ANY (own_functions)
          UNION ALL
          SELECT CASE WHEN relkind = 'v' AND relname <> 'changes' THEN 1 WHEN relkind = 'v' THEN 3 WHEN relkind = 'r' THEN 4 ELSE 5 END,
                 CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'r' THEN 'TABLE' ELSE 'SEQUENCE' END, oid::regclass::text
          FROM pg_class WHERE relnamespace = schema AND relname = ANY (own_relations)) object (turn, kind, name)
    GROUP BY turn, kind ORDER BY turn);
  statement text;
  dependents text;
BEGIN
  FOREACH statement IN ARRAY statements || ARRAY['DROP FUNCTION er_log_policy', format('DROP SCHEMA %I', entity)] LOOP
    EXECUTE statement;
  END LOOP;
EXCEPTION WHEN dependent_objects_still_exist THEN
  GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
  RAISE dependent_objects_still_exist USING MESSAGE = format('other objects depend on entity "%s"', entity),
    DETAIL = dependents, HINT = 'Drop them first, or pass cascade => true to drop them too.';
END $$;
