-- Adding and dropping child datasets.

-- Indexes, such as golden_pkey, and users' objects share the schema with a dataset's tables.
CREATE PROCEDURE er_internal.check_names_are_free(dataset text) LANGUAGE plpgsql AS $$
DECLARE
  names name[] := ARRAY(SELECT unnest(ARRAY[name, history]) FROM er_internal.relations_for(ARRAY[dataset]));
  schema oid := (SELECT oid FROM pg_namespace WHERE nspname = current_schema);
  taken text := coalesce(
    (SELECT min(relname::text) FROM pg_class WHERE relnamespace = schema AND relname = ANY (names)),
    (SELECT min(typname::text) FROM pg_type WHERE typnamespace = schema AND typname = ANY (names)),
    (SELECT min(proname::text) FROM pg_proc WHERE pronamespace = schema AND proname = er_internal.table_of('golden', dataset) || '_as_of'));
BEGIN
  IF taken IS NOT NULL THEN
    RAISE duplicate_object USING MESSAGE = format('a dataset cannot be named "%s", as the entity''s schema has "%s" already', dataset, taken),
      HINT = 'A dataset adds golden_<dataset> and other objects that bear its name. Choose another.';
  END IF;
END $$;

CREATE PROCEDURE er.add_dataset(entity text, dataset text, template text, exclude text DEFAULT NULL,
                                end_date_column text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_dataset IS 'adds child rows, such as addresses, published as golden_<dataset>';

CREATE PROCEDURE er_internal.add_dataset(entity text, dataset text, template text, exclude text, end_date_column text)
LANGUAGE plpgsql AS $$
BEGIN
  CALL er_internal.check_name('dataset', dataset, 40);
  CALL er_internal.require(strpos(dataset, '/') = 0, format('the name of dataset "%s" has a slash', dataset), 'Leave it out.');
  DELETE FROM er_datasets d WHERE d.dataset = add_dataset.dataset;
  IF NOT FOUND THEN
    CALL er_internal.check_names_are_free(dataset);
  END IF;
  INSERT INTO er_datasets VALUES (dataset, (er_internal.parse_names(end_date_column, 'end_date_column'))[1]);
  CALL er_internal.apply_template(entity, dataset, template, exclude);
END $$;

CREATE PROCEDURE er.drop_dataset(entity text, dataset text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.drop_dataset IS 'drops a child dataset, with its history, feeds and rules';

CREATE PROCEDURE er_internal.drop_dataset(entity text, dataset text) LANGUAGE plpgsql AS $$
DECLARE
  golden text := er_internal.table_of('golden', dataset);
  tables text[] := ARRAY(SELECT name FROM er_internal.relations_for(ARRAY[dataset]) WHERE role <> 'view');
  holder text;
  dependents text;
BEGIN
  PERFORM er_internal.known('dataset', dataset, (er_internal.all_datasets())[2:]);
  FOR holder IN SELECT name FROM er_internal.relations_for('{""}') WHERE 'dataset' = ANY (columns) AND role <> 'log' LOOP
    CALL er_internal.on_all_versions(holder, 'DELETE FROM %I WHERE dataset = $1', dataset);
  END LOOP;
  CALL er_internal.outdate_stamps(format('stage/%s/', dataset), 'survive');
  CALL er_internal.drop_unfed_sources();
  DELETE FROM er_change_log WHERE relation = golden;
  CALL er_internal.create_problem_views();

  EXECUTE (SELECT 'DROP FUNCTION ' || string_agg(oid::regprocedure::text, ', ') FROM pg_proc
           WHERE proname = golden || '_as_of' AND pronamespace = quote_ident(current_schema)::regnamespace);
  CALL er_internal.drop_relations(ARRAY[dataset]);
  DELETE FROM er_tables WHERE name = ANY (tables);
EXCEPTION WHEN dependent_objects_still_exist THEN
  GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
  RAISE dependent_objects_still_exist USING MESSAGE = format('other objects depend on dataset "%s" of entity "%s"', dataset, entity),
    DETAIL = dependents, HINT = 'Drop them first.';
END $$;
