-- An entity's schema, and its log of configuration.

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

-- Numbers are never used again, since old versions of the lineage hold them.
CREATE FUNCTION er_internal.origin_number(dataset text, attribute text, rule text) RETURNS smallint LANGUAGE sql AS $$
  LOCK er_origins IN EXCLUSIVE MODE;  -- against the other workers of a reapply
  INSERT INTO er_origins SELECT coalesce(max(origin_no), 0) + 1, $1, $2, $3 FROM er_origins o
  HAVING count(*) FILTER (WHERE (o.dataset, o.attribute, o.rule) = ($1, $2, $3)) = 0;
  SELECT origin_no FROM er_origins o WHERE (o.dataset, o.attribute, o.rule) = ($1, $2, $3);
$$;
