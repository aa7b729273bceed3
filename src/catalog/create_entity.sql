-- Making entities. A procedure whose body is er_configure checks the caller, takes the lock,
-- logs the call, and calls its namesake in er_internal as the owner.

CREATE PROCEDURE er.create_entity(entity text, template text, exclude text DEFAULT NULL, batch_group text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_create_entity';
COMMENT ON PROCEDURE er.create_entity IS 'makes an entity: a schema whose attributes are the template''s columns';

CREATE PROCEDURE er_internal.create_schema(entity text) LANGUAGE plpgsql AS $$
DECLARE
  existing oid := (SELECT oid FROM pg_namespace WHERE nspname::text = entity);
BEGIN
  CALL er_internal.check_name('entity', entity);
  IF entity LIKE 'pg\_%' OR entity = '$user' THEN
    RAISE reserved_name USING MESSAGE = format('an entity cannot be named "%s"', entity),
      HINT = 'The server keeps that name for itself. Choose another.';
  ELSIF existing IS NULL THEN
    EXECUTE format('CREATE SCHEMA %I', entity);
  -- An empty one will do: that is how a DBA lets in an owner who may not create schemas.
  ELSIF EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = existing)
     OR NOT EXISTS (SELECT FROM pg_namespace WHERE oid = existing AND pg_get_userbyid(nspowner) = current_user) THEN
    RAISE duplicate_schema USING MESSAGE = format('schema "%s" already exists, and is no entity', entity),
      HINT = 'An entity has a schema of its own. Choose another name.';
  END IF;

  CALL er_internal.create_tables(entity);
  EXECUTE format($sql$ INSERT INTO %I.er_entity VALUES (er_internal.format_version(), '', gen_random_uuid(), 'default', 0, NULL, 0) $sql$, entity);
END $$;

CREATE FUNCTION er_internal.log_configuration(routine text, arguments jsonb) RETURNS void LANGUAGE sql AS $$
  WITH counted AS (UPDATE er_entity SET config_version = config_version + 1 RETURNING config_version)
  INSERT INTO configuration_log
  SELECT config_version, clock_timestamp(), session_user, log_configuration.routine,
         jsonb_strip_nulls(log_configuration.arguments) - 'entity'
  FROM counted
$$;

CREATE PROCEDURE er_internal.create_entity(entity text, template text, exclude text, batch_group text) LANGUAGE plpgsql AS $$
BEGIN
  IF er_internal.relation_of('er_records') IS NULL THEN
    INSERT INTO er_rulesets VALUES ('default');
    CALL er_internal.create_access_view();
    CALL er_internal.create_change_feed();
    CALL er_internal.create_as_of_functions('xref');
    CALL er_internal.create_guid_policy();
    CALL er_internal.create_rule_views();
  END IF;
  CALL er_internal.apply_template(entity, '', template, exclude);
  UPDATE er_entity SET batch_group = create_entity.batch_group;
END $$;

-- Makes the dataset, or adds the columns that it lacks. It drops none, as that would lose data.
CREATE PROCEDURE er_internal.apply_template(entity text, dataset text, template text, exclude text) LANGUAGE plpgsql AS $$
DECLARE
  names text[] := er_internal.column_names(template::regclass);
  excluded text[] := ARRAY(SELECT er_internal.known_loosely('column', name, names)
                           FROM unnest(er_internal.parse_names(exclude, 'exclude')) name);
  is_new boolean := er_internal.relation_of(er_internal.table_of('er_records', dataset)) IS NULL;
  attribute record;
  definitions text[];
BEGIN
  CALL er_internal.require(NOT names <@ excluded, format('template %s leaves no column for an attribute', template),
                           'Name a table or view that has the columns of a record, and exclude only its keys.');
  FOR attribute IN
    SELECT attname::text AS name, format_type(atttypid, atttypmod) AS type,
           (SELECT ' COLLATE ' || attcollation::regcollation FROM pg_type WHERE oid = atttypid AND typcollation <> attcollation) AS collation
    FROM pg_attribute
    WHERE attrelid = template::regclass AND attname = ANY (names) AND attname <> ALL (excluded || er_internal.attributes_of(dataset))
    ORDER BY attnum
  LOOP
    definitions := definitions || concat(er_internal.attribute_definition(attribute.name, attribute.type), attribute.collation);
    IF NOT is_new THEN
      CALL er_internal.add_attribute(entity, dataset, attribute.name, definitions[cardinality(definitions)]);
    END IF;
  END LOOP;
  IF NOT is_new THEN
    CALL er_internal.create_as_of_functions(er_internal.table_of('golden', dataset));  -- for a column of the user's own
    RETURN;
  END IF;

  CALL er_internal.check_attribute_count(cardinality(definitions));
  CALL er_internal.create_tables(entity, dataset, array_to_string(definitions, ', '));
  IF dataset = '' THEN
    CALL er_internal.create_identity_views();
  END IF;
  CALL er_internal.create_lineage_view(dataset);
  CALL er_internal.create_problem_views();
  CALL er_internal.follow_columns(dataset);
  CALL er_internal.apply_access();
END $$;

-- An entity's functions, and other entities' references, hold its name. After a rename they would read another's data.
CREATE FUNCTION er_internal.refuse_rename() RETURNS event_trigger LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
BEGIN
  IF EXISTS (SELECT FROM pg_event_trigger_ddl_commands() command
             JOIN pg_namespace ON pg_namespace.oid = command.objid
             JOIN pg_class ON relnamespace = command.objid AND relname = 'er_entity'
             JOIN pg_proc ON pronamespace = command.objid AND proname = 'changes_since'
             WHERE strpos(prosrc, format(' FROM %I.changes ', nspname)) = 0) THEN
    RAISE feature_not_supported USING MESSAGE = 'an entity cannot be renamed',
      HINT = 'To show its tables under another name, make a schema of views.';
  END IF;
END $$;
CREATE EVENT TRIGGER er_refuse_rename ON ddl_command_end WHEN TAG IN ('ALTER SCHEMA') EXECUTE FUNCTION er_internal.refuse_rename();
