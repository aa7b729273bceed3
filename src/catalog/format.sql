-- The stored format, as format.h describes it. Like most of schema er_internal, these routines run as an entity's owner,
-- with its schema as the search path.

-- The tables and views of an entity that has these datasets. Its own dataset is named ''. A versioned table has a `history`.
CREATE FUNCTION er_internal.relations_for(datasets text[])
RETURNS TABLE (name text, dataset text, role text, history text, erasure text, columns text[], record_columns text[],
               sequence text, numbered_column text)
IMMUTABLE STRICT ROWS 60 LANGUAGE c AS 'MODULE_PATHNAME', 'er_relations_for';

CREATE FUNCTION er_internal.all_datasets() RETURNS text[] STABLE LANGUAGE sql AS $$
  SELECT ARRAY[''] || ARRAY(SELECT dataset FROM er_datasets ORDER BY dataset)
$$;

CREATE FUNCTION er_internal.own_relations()
RETURNS TABLE (name text, dataset text, role text, history text, erasure text, columns text[], record_columns text[],
               sequence text, numbered_column text) STABLE LANGUAGE sql AS $$
  SELECT * FROM er_internal.relations_for(er_internal.all_datasets())
$$;

-- Makes the tables that the schema lacks: a dataset's, or those that are for the whole entity. `attributes` are column definitions.
CREATE PROCEDURE er_internal.create_tables(entity text, dataset text DEFAULT NULL, attributes text DEFAULT '')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_create_tables';

-- The name of one of a dataset's tables.
CREATE FUNCTION er_internal.table_of(stem text, dataset text) RETURNS text IMMUTABLE LANGUAGE sql AS $$
  SELECT concat_ws('_', stem, nullif(dataset, ''))
$$;

CREATE FUNCTION er_internal.history_of(versioned_table text) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT history FROM er_internal.own_relations() WHERE name = versioned_table
$$;

-- Runs a statement for a table, and for its history if it has one. %I in it is the table's name, and $1 is `parameter`.
CREATE PROCEDURE er_internal.on_all_versions(own_table text, statement text, parameter anycompatible DEFAULT '')
LANGUAGE plpgsql AS $$
DECLARE
  name text;
BEGIN
  FOREACH name IN ARRAY array_remove(ARRAY[own_table, er_internal.history_of(own_table)], NULL) LOOP
    EXECUTE overlay(statement PLACING quote_ident(name) FROM position('%I' IN statement) FOR 2) USING parameter;
  END LOOP;
END $$;

CREATE FUNCTION er_internal.relation_of(name text) RETURNS regclass STABLE LANGUAGE sql AS $$
  SELECT to_regclass(format('%I.%I', current_schema, name))
$$;

CREATE FUNCTION er_internal.columns_of(name text) RETURNS TABLE (column_name text, column_no smallint) STABLE LANGUAGE sql AS $$
  SELECT attname::text, attnum FROM pg_attribute
  WHERE attrelid = er_internal.relation_of(name) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
$$;

-- The stored name for a `dataset` argument.
CREATE FUNCTION er_internal.known_dataset(dataset text) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT coalesce(er_internal.known('dataset', nullif(dataset, ''), (er_internal.all_datasets())[2:]), '')
$$;

-- The names that no attribute may have, as the tables and views that hold attributes have such columns.
CREATE FUNCTION er_internal.reserved_names() RETURNS text[] IMMUTABLE LANGUAGE sql AS $$
  SELECT ARRAY(SELECT unnest(columns) FROM er_internal.relations_for('{""}') WHERE name IN ('er_records', 'golden'))
         || '{batch_id, er_until, record_state}'
$$;

CREATE FUNCTION er_internal.attributes_of(dataset text) RETURNS text[] STABLE LANGUAGE sql AS $$
  SELECT ARRAY(SELECT column_name FROM er_internal.columns_of(er_internal.table_of('er_records', dataset))
               WHERE column_name <> ALL (er_internal.reserved_names()) ORDER BY column_no)
$$;

CREATE FUNCTION er_internal.format_version() RETURNS integer IMMUTABLE LANGUAGE c AS 'MODULE_PATHNAME', 'er_format_version';

-- For a call that drops stored data. The same configuration may be given again, and its stamps must not vouch for that
-- data then, nor after a rollback. `subjects` are beginnings of subjects in er_applied.
CREATE PROCEDURE er_internal.outdate_stamps(VARIADIC subjects text[]) LANGUAGE plpgsql AS $$
BEGIN
  CALL er_internal.on_all_versions('er_applied',
    'UPDATE %I SET stamp = ''outdated'' WHERE subject ^@ ANY ($1) AND stamp <> ''outdated''', subjects);
END $$;
