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

-- Drops the views, tables and sequences of these datasets, unless anything depends on them.
CREATE PROCEDURE er_internal.drop_relations(datasets text[]) LANGUAGE plpgsql AS $$
DECLARE
  statement text;
BEGIN
  FOR statement IN
    SELECT format('DROP %s IF EXISTS %s', kind, string_agg(format('%I.%I', current_schema, relation), ', '))
    FROM er_internal.relations_for(datasets),
         LATERAL (VALUES (CASE role WHEN 'view' THEN 'VIEW' ELSE 'TABLE' END, name), ('TABLE', history), ('SEQUENCE', sequence)) own (kind, relation)
    WHERE relation IS NOT NULL GROUP BY kind ORDER BY kind DESC
  LOOP
    EXECUTE statement;
  END LOOP;
END $$;

-- Drops the schema, unless it holds more than the extension made, or anything depends on that.
CREATE PROCEDURE er_internal.drop_own_objects(entity text) LANGUAGE plpgsql AS $$
DECLARE
  datasets text[] := er_internal.all_datasets();
  dependents text;
BEGIN
  EXECUTE (SELECT 'DROP FUNCTION ' || string_agg(oid::regprocedure::text, ', ') FROM pg_proc
           WHERE pronamespace = quote_ident(entity)::regnamespace
             AND proname IN (SELECT name || '_as_of' FROM er_internal.own_relations() WHERE role = 'published'
                             UNION ALL VALUES ('changes_since'), ('compare')));
  CALL er_internal.drop_relations(datasets);
  EXECUTE format('DROP FUNCTION er_log_policy, er_ruling; DROP SCHEMA %I', entity);
EXCEPTION WHEN dependent_objects_still_exist THEN
  GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
  RAISE dependent_objects_still_exist USING MESSAGE = format('other objects depend on entity "%s"', entity),
    DETAIL = dependents, HINT = 'Drop them first, or pass cascade => true to drop them too.';
END $$;
