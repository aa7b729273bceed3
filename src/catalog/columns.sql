-- Adding, changing and dropping attributes.

CREATE PROCEDURE er_internal.check_attribute_count(count integer) LANGUAGE plpgsql AS $$
BEGIN
  IF count > 800 THEN
    RAISE too_many_columns USING MESSAGE = 'a dataset cannot have more than 800 attributes',
      HINT = 'Exclude some columns, or move them to a child dataset.';
  END IF;
END $$;

-- Every attribute may be missing, so a domain that refuses NULL gives way to its base type.
CREATE FUNCTION er_internal.nullable_type(type text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('SELECT NULL::%s', type);
  RETURN type;
EXCEPTION WHEN not_null_violation OR check_violation THEN
  RAISE NOTICE 'domain % refuses NULL, so the attribute gets its base type, without its checks', type
    USING HINT = 'Add them with er.add_check.';
  RETURN er_internal.nullable_type((SELECT format_type(typbasetype, typtypmod) FROM pg_type WHERE oid = type::regtype));
END $$;

CREATE FUNCTION er_internal.attribute_definition(name text, type text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  is_storable boolean := (SELECT typtype <> 'p' FROM pg_type WHERE oid = type::regtype);
BEGIN
  IF name = ANY (er_internal.reserved_names()) OR name IN ('ctid', 'xmin', 'xmax', 'cmin', 'cmax', 'tableoid') THEN
    RAISE duplicate_column USING MESSAGE = format('an attribute cannot be named "%s"', name),
      HINT = 'The entity''s tables have a column of that name. Exclude it; to keep its values, add a column of another '
             'name, and fill that in each source''s mapping.';
  END IF;
  CALL er_internal.require(is_storable, format('attribute "%s" cannot be of type %s', name, type),
                           'Give a type that a table''s column can have.');
  RETURN format('%I %s DEFAULT NULL', name, er_internal.nullable_type(type));  -- not a domain's default
END $$;

CREATE PROCEDURE er_internal.alter_attributes(dataset text, action text) LANGUAGE plpgsql AS $$
BEGIN
  CALL er_internal.alter_all_versions(er_internal.table_of('er_records', dataset), action);
  CALL er_internal.alter_all_versions(er_internal.table_of('golden', dataset), action);
END $$;

CREATE PROCEDURE er_internal.add_attribute(entity text, dataset text, name text, definition text) LANGUAGE plpgsql AS $$
BEGIN
  CALL er_internal.check_attribute_count(cardinality(er_internal.attributes_of(dataset)) + 1);
  IF EXISTS (SELECT FROM er_references r WHERE r.dataset = add_attribute.dataset AND r.rule || '_global_id' = name) THEN
    RAISE duplicate_column USING MESSAGE = format('an attribute cannot be named "%s"', name),
      HINT = 'A reference publishes a column of that name. Choose another.';
  END IF;
  CALL er_internal.alter_attributes(dataset, 'ADD COLUMN ' || definition);
  CALL er_internal.follow_columns(dataset);
  UPDATE er_feeds feed SET bound = bound || name
  WHERE feed.dataset = add_attribute.dataset
    AND name = ANY ((SELECT attributes FROM er_internal.bindable_columns(entity, feed.source_name, feed.dataset))::text[]);
END $$;

-- For an action that the view of the records stands in the way of. The view keeps its grants.
CREATE PROCEDURE er_internal.alter_under_view(dataset text, action text) LANGUAGE plpgsql AS $$
DECLARE
  records text := er_internal.table_of('records', dataset);
  grants text := (
    SELECT string_agg(format('GRANT %s ON %I TO %s %s;', privilege_type, records,
                             CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                             CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), '')
    FROM pg_class, aclexplode(relacl) WHERE oid = er_internal.relation_of(records));
  dependents text;
BEGIN
  EXECUTE format('DROP VIEW %I', records);
  CALL er_internal.alter_attributes(dataset, action);
  CALL er_internal.follow_columns(dataset);
  EXECUTE coalesce(grants, '');
EXCEPTION WHEN dependent_objects_still_exist THEN
  GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
  RAISE dependent_objects_still_exist USING MESSAGE = 'other objects depend on the column', DETAIL = dependents,
    HINT = 'Drop them first, and make them again afterwards.';
END $$;

CREATE PROCEDURE er_internal.change_type(dataset text, name text, type text) LANGUAGE plpgsql AS $$
DECLARE
  old_type text := (SELECT format_type(atttypid, atttypmod) FROM pg_attribute
                    WHERE attrelid = er_internal.relation_of(er_internal.table_of('er_records', dataset)) AND attname = name);
  query text;
  lost text;
  cure text := 'Give a type that holds every stored value, or drop the column and add it again.';
BEGIN
  IF old_type = type THEN
    RETURN;
  END IF;
  FOR query IN
    SELECT CASE WHEN t.name <> 'er_overrides' THEN format('SELECT %I FROM %I', change_type.name, stored)
                ELSE format('SELECT value::%s FROM %I WHERE attribute = %L OFFSET 0', old_type, stored, change_type.name) END
    FROM er_internal.own_relations() t, unnest(ARRAY[t.name, t.history]) stored
    WHERE t.dataset = change_type.dataset AND t.name IN (er_internal.table_of('er_records', t.dataset), er_internal.table_of('golden', t.dataset), 'er_overrides')
  LOOP
    BEGIN
      EXECUTE format('SELECT value::text FROM (%s) stored (value) WHERE value::%s::%s::text <> value::text LIMIT 1', query, type, old_type)
      INTO lost;
    EXCEPTION WHEN data_exception OR cannot_coerce THEN
      RAISE USING ERRCODE = SQLSTATE, MESSAGE = format('attribute "%s" cannot become type %s: %s', name, type, SQLERRM), HINT = cure;
    END;
    IF lost IS NOT NULL THEN
      RAISE data_exception USING MESSAGE = format('attribute "%s" holds "%s", which type %s would change', name, lost, type),
        HINT = cure;
    END IF;
  END LOOP;
  CALL er_internal.alter_under_view(dataset,
    format('ALTER %1$I DROP DEFAULT, ALTER %1$I TYPE %2$s USING %1$I::%2$s, ALTER %1$I SET DEFAULT NULL', name, type));
END $$;

CREATE PROCEDURE er.add_column(entity text, name text, type text, dataset text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_column IS 'adds an attribute, filled by each source that has such a column; or changes its type';

CREATE PROCEDURE er_internal.add_column(entity text, name text, type text, dataset text) LANGUAGE plpgsql AS $$
BEGIN
  dataset := er_internal.known_dataset(dataset);
  CALL er_internal.check_name('attribute', name);
  IF name = ANY (er_internal.attributes_of(dataset)) THEN
    CALL er_internal.change_type(dataset, name, er_internal.nullable_type(type));
  ELSE
    CALL er_internal.add_attribute(entity, dataset, name, er_internal.attribute_definition(name, type));
  END IF;
END $$;

-- A row as it came is a list of names and texts.
CREATE FUNCTION er_internal.without_field(fields text[], name text) RETURNS text[] IMMUTABLE LANGUAGE sql AS $$
  SELECT array_agg(fields[place] ORDER BY place) FROM generate_subscripts(fields, 1) place WHERE fields[(place - 1) | 1] <> name
$$;

-- Else an attribute that takes the name later would be filled with these values.
CREATE PROCEDURE er_internal.forget_given_values(dataset text, name text) LANGUAGE plpgsql AS $$
DECLARE
  problems text;
BEGIN
  CALL er_internal.on_all_versions(er_internal.table_of('er_records', dataset),
    'UPDATE %I SET er_raw = er_internal.without_field(er_raw, $1) WHERE $1 = ANY (er_raw)', name);
  FOR problems IN SELECT own.name FROM er_internal.own_relations() own WHERE erasure = 'by_listed_key' LOOP
    CALL er_internal.on_all_versions(problems,
      'UPDATE %I SET given = coalesce(er_internal.without_field(given, $1[2]), ''{}'') WHERE dataset = $1[1] AND $1[2] = ANY (given)',
      ARRAY[dataset, name]);
  END LOOP;
END $$;

CREATE PROCEDURE er.drop_column(entity text, name text, dataset text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.drop_column IS 'drops an attribute, with its history';

CREATE PROCEDURE er_internal.drop_column(entity text, name text, dataset text) LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  source text;
  pins bigint[];
BEGIN
  dataset := er_internal.known_dataset(dataset);
  name := er_internal.known_loosely('attribute', name, er_internal.attributes_of(dataset));
  CALL er_internal.require(cardinality(er_internal.attributes_of(dataset)) > 1, format('"%s" is the only attribute', name),
                           'Add another first.');
  IF EXISTS (SELECT FROM er_datasets d WHERE d.dataset = dataset AND lower(d.end_date_column) = lower(name)) THEN
    RAISE dependent_objects_still_exist USING MESSAGE = format('"%s" is the end_date_column of dataset "%s"', name, dataset),
      HINT = 'Call er.add_dataset without it first.';
  END IF;
  CALL er_internal.alter_under_view(dataset, format('DROP COLUMN %I', name));
  CALL er_internal.forget_given_values(dataset, name);
  CALL er_internal.outdate_stamps(format('stage/%s/', dataset), CASE dataset WHEN '' THEN 'merge' END, 'survive');
  DELETE FROM er_fingerprints log WHERE log.dataset = dataset;

  UPDATE er_feeds feed SET bound = array_remove(feed.bound, name) WHERE feed.dataset = dataset;
  FOR source IN SELECT feed.source_name FROM er_feeds feed WHERE feed.dataset = dataset AND feed.mapping IS NOT NULL LOOP
    BEGIN
      PERFORM er_internal.bindable_columns(entity, source, dataset);
    EXCEPTION WHEN undefined_column THEN
      RAISE dependent_objects_still_exist USING MESSAGE = format('the mapping of source "%s" still fills attribute "%s"', source, name),
        HINT = 'Take it out with er.add_source first.';
    END;
  END LOOP;
  DELETE FROM er_trust trust WHERE trust.dataset = dataset AND trust.attribute = name;
  UPDATE er_origins origin SET attribute = NULL WHERE origin.dataset = dataset AND origin.attribute = name;
  pins := ARRAY(SELECT pin.decision_id FROM er_overrides pin WHERE dataset = '' AND pin.attribute = name
                UNION SELECT pin.decision_id FROM er_past_overrides pin WHERE dataset = '' AND pin.attribute = name);
  CALL er_internal.on_all_versions('er_overrides', 'DELETE FROM %I WHERE decision_id = ANY ($1)', pins);
  CALL er_internal.on_all_versions('er_decisions', 'DELETE FROM %I WHERE decision_id = ANY ($1)', pins);
END $$;
