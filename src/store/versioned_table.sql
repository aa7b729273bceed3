-- Like most of schema er_internal, these run as an entity's owner, with its schema as the search path.

-- A table that batches change through VersionedTable, with its history twin. `indexes` are column lists, the first
-- being its key; the batch that first fills the table builds them.
CREATE PROCEDURE er_internal.create_versioned_table(name text, columns text, indexes text[],
  unique_key boolean DEFAULT true, published boolean DEFAULT false, bookkeeping boolean DEFAULT false)
LANGUAGE plpgsql AS $$
DECLARE
  history text := 'er_past_' || regexp_replace(name, '^er_', '');
BEGIN
  -- With a little room in each page, a night's updates touch no index.
  EXECUTE format('CREATE TABLE %I (%s, batch_id bigint) WITH (fillfactor = 95)', name, columns);
  EXECUTE format('CREATE TABLE %I (LIKE %I, er_until bigint)', history, name);
  EXECUTE format('CREATE INDEX ON %I (er_until)', history);
  -- A publication of the whole schema or database must not stop a batch.
  EXECUTE format('ALTER TABLE %I REPLICA IDENTITY FULL; ALTER TABLE %I REPLICA IDENTITY FULL', name, history);
  INSERT INTO er_tables VALUES (name, history, indexes, unique_key, published, bookkeeping, 0, 0);
END $$;

-- Runs a statement for the table and for its twin. %I in it is the table's name, and $1 is `parameter`.
CREATE PROCEDURE er_internal.on_all_versions(versioned_table text, statement text, parameter anycompatible DEFAULT '')
LANGUAGE plpgsql AS $$
DECLARE
  history text := (SELECT t.history FROM er_tables t WHERE t.name = versioned_table);
BEGIN
  EXECUTE overlay(statement PLACING quote_ident(versioned_table) FROM position('%I' IN statement) FOR 2) USING parameter;
  EXECUTE overlay(statement PLACING quote_ident(history) FROM position('%I' IN statement) FOR 2) USING parameter;
END $$;

-- For a call that drops stored data. The same configuration may be given again, and its stamps must not vouch for that
-- data then, nor after a rollback. `subjects` are beginnings of subjects in er_applied.
CREATE PROCEDURE er_internal.outdate_stamps(VARIADIC subjects text[]) LANGUAGE plpgsql AS $$
BEGIN
  CALL er_internal.on_all_versions('er_applied',
    'UPDATE %I SET stamp = ''outdated'' WHERE subject ^@ ANY ($1) AND stamp <> ''outdated''', subjects);
END $$;

-- The name of one of a dataset's tables. The entity's own dataset is named ''.
CREATE FUNCTION er_internal.table_of(stem text, dataset text) RETURNS text IMMUTABLE LANGUAGE sql AS $$
  SELECT concat_ws('_', stem, nullif(dataset, ''))
$$;

CREATE FUNCTION er_internal.relation_of(name text) RETURNS regclass STABLE LANGUAGE sql AS $$
  SELECT to_regclass(format('%I.%I', current_schema, name))
$$;

CREATE FUNCTION er_internal.columns_of(name text) RETURNS TABLE (column_name text, column_no smallint) STABLE LANGUAGE sql AS $$
  SELECT attname::text, attnum FROM pg_attribute
  WHERE attrelid = er_internal.relation_of(name) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
$$;

CREATE FUNCTION er_internal.all_datasets() RETURNS text[] STABLE LANGUAGE sql AS $$
  SELECT ARRAY[''] || ARRAY(SELECT dataset FROM er_datasets ORDER BY dataset)
$$;

-- The stored name for a `dataset` argument.
CREATE FUNCTION er_internal.known_dataset(dataset text) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT coalesce(er_internal.known('dataset', nullif(dataset, ''), (er_internal.all_datasets())[2:]), '')
$$;

CREATE FUNCTION er_internal.is_reserved(column_name text) RETURNS boolean IMMUTABLE LANGUAGE sql AS $$
  SELECT column_name IN ('global_id', 'batch_id', 'source_name', 'source_key', 'record_state', 'er_no', 'er_state',
                         'er_parent', 'er_sequence', 'er_updated', 'er_raw', 'er_confidence', 'er_until')
$$;

CREATE FUNCTION er_internal.attributes_of(dataset text) RETURNS text[] STABLE LANGUAGE sql AS $$
  SELECT ARRAY(SELECT column_name FROM er_internal.columns_of(er_internal.table_of('er_records', dataset))
               WHERE NOT er_internal.is_reserved(column_name) ORDER BY column_no)
$$;
