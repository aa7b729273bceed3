CREATE FUNCTION er_internal.bindable_columns(entity text, source text, dataset text)
RETURNS TABLE (attributes text[], unused text[]) LANGUAGE c AS 'MODULE_PATHNAME', 'er_bindable_columns';

CREATE PROCEDURE er_internal.check_feed(entity text, source text, dataset text)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_check_feed';

-- A file's text as a mapping sees it.
CREATE FUNCTION er_internal.tidied(text) RETURNS text IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_tidied';

CREATE FUNCTION er_internal.known_source(source text) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT er_internal.known('source', source, ARRAY(SELECT source_name FROM er_sources ORDER BY position))
$$;

CREATE PROCEDURE er.add_source(entity text, source text, relation text, key text, mapping text DEFAULT NULL,
  priority integer DEFAULT NULL, load text DEFAULT 'full', delete_mode text DEFAULT 'consensus',
  deleted_when text DEFAULT NULL, updated_column text DEFAULT NULL, sequence_column text DEFAULT NULL,
  date_order text DEFAULT 'ymd', on_bad_value text DEFAULT 'null', max_deleted float8 DEFAULT 0.1,
  max_rejected float8 DEFAULT 0.1, duplicate_free boolean DEFAULT false, dataset text DEFAULT NULL, parent_key text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_source IS 'feeds the entity, or one of its child datasets, from a table or view';

CREATE PROCEDURE er_internal.add_source(entity text, source text, relation text, key text, mapping text, priority integer,
  load text, delete_mode text, deleted_when text, updated_column text, sequence_column text, date_order text,
  on_bad_value text, max_deleted float8, max_rejected float8, duplicate_free boolean, dataset text, parent_key text)
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
  dataset := er_internal.known_dataset(dataset);
  CALL er_internal.check_name('source', source);
  CALL er_internal.check_share('max_deleted', max_deleted);
  CALL er_internal.check_share('max_rejected', max_rejected);
  CALL er_internal.require(priority >= 1, format('priority cannot be %s', priority), 'The best priority is 1.');
  CALL er_internal.require((dataset = '') = (parent_key IS NULL), 'dataset and parent_key go together',
                           'For child rows give both: parent_key names the columns that hold the key of their record.');

  INSERT INTO er_sources SELECT source, NULL, coalesce(max(s.position), 0) + 1, true, false FROM er_sources s
  ON CONFLICT DO NOTHING;
  IF (SELECT count(*) FROM er_sources) > 1000 THEN
    RAISE program_limit_exceeded USING MESSAGE = 'an entity cannot have more than 1000 sources',
      HINT = 'Put several into one view, with a column in its key that tells them apart.';
  END IF;
  UPDATE er_sources s
  SET priority = CASE dataset WHEN '' THEN priority ELSE coalesce(priority, s.priority) END,
      duplicate_free = CASE dataset WHEN '' THEN duplicate_free ELSE s.duplicate_free END
  WHERE s.source_name = source;

  DELETE FROM er_feeds feed WHERE feed.source_name = source AND feed.dataset = dataset;
  INSERT INTO er_feeds VALUES (
    source, dataset, relation, key, parent_key, nullif(btrim(mapping), ''), '{}', er_internal.one_of('load', load, 'full', 'delta'),
    er_internal.one_of('delete_mode', delete_mode, 'consensus', 'direct', 'ignore'), deleted_when, updated_column,
    sequence_column, er_internal.one_of('date_order', date_order, 'ymd', 'dmy', 'mdy'),
    er_internal.one_of('on_bad_value', on_bad_value, 'null', 'reject'), max_deleted, max_rejected);
  CALL er_internal.bind_feed(entity, source, dataset);
  IF dataset <> '' THEN
    CALL er_internal.check_parent_feed(source, parent_key);
  END IF;
END $$;

-- Notices, as the two feeds may be given, or changed, in either order.
CREATE PROCEDURE er_internal.check_parent_feed(source text, parent_key text) LANGUAGE plpgsql AS $$
DECLARE
  own_key text := (SELECT key FROM er_feeds WHERE source_name = source AND dataset = '');
BEGIN
  IF own_key IS NULL THEN
    RAISE NOTICE 'source "%" has no records for these child rows to belong to', source
      USING HINT = 'A parent is a record of the same source. Add that feed too, or the rows will be rejected.';
  ELSIF cardinality(er_internal.parse_names(own_key, 'key')) <> cardinality(er_internal.parse_names(parent_key, 'parent_key')) THEN
    RAISE NOTICE 'parent_key (%) and the key of source "%" (%) differ in their number of columns', parent_key, source, own_key
      USING HINT = 'A row whose parent_key is not its record''s source_key will be rejected.';
  END IF;
END $$;

CREATE PROCEDURE er_internal.bind_feed(entity text, source text, dataset text) LANGUAGE plpgsql AS $$
DECLARE
  bindable text[];
  unused text[];
  unfilled text[];
  expressions text;
BEGIN
  SELECT * INTO bindable, unused FROM er_internal.bindable_columns(entity, source, dataset);
  UPDATE er_feeds feed SET bound = bindable WHERE feed.source_name = source AND feed.dataset = bind_feed.dataset
  RETURNING lower(concat(mapping, ' ', deleted_when)) INTO expressions;
  CALL er_internal.check_feed(entity, source, dataset);

  unfilled := ARRAY(SELECT name FROM unnest(er_internal.attributes_of(dataset)) name WHERE name <> ALL (bindable));
  unused := ARRAY(SELECT name FROM unnest(unused) name WHERE strpos(expressions, lower(btrim(name))) = 0);
  IF unfilled || unused <> '{}' THEN
    RAISE NOTICE 'source "%": %', source, concat_ws('; ', 'no column for ' || nullif(array_to_string(unfilled, ', '), ''),
                                                    'no attribute for ' || nullif(array_to_string(unused, ', '), ''));
  END IF;
END $$;

CREATE PROCEDURE er.drop_source(entity text, source text, dataset text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.drop_source IS 'drops a source, or its feed of one dataset; the next run deletes its records';

CREATE PROCEDURE er_internal.drop_source(entity text, source text, dataset text) LANGUAGE plpgsql AS $$
BEGIN
  PERFORM er_internal.known_source(source), er_internal.known_dataset(dataset);
  DELETE FROM er_feeds feed WHERE feed.source_name = source AND feed.dataset = coalesce(drop_source.dataset, feed.dataset);
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = format('source "%s" of entity "%s" does not feed dataset "%s"', source, entity, dataset),
      HINT = 'Leave the dataset out to drop the whole source.';
  END IF;
  CALL er_internal.drop_unfed_sources();
END $$;

CREATE PROCEDURE er_internal.drop_unfed_sources() LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM er_sources WHERE source_name NOT IN (SELECT source_name FROM er_feeds);
  DELETE FROM er_trust WHERE source_name NOT IN (SELECT source_name FROM er_feeds);
END $$;

CREATE PROCEDURE er.enable_source(entity text, source text, enabled boolean DEFAULT true)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_operate';
COMMENT ON PROCEDURE er.enable_source IS 'says whether runs read a source; its records stay either way';

CREATE PROCEDURE er_internal.enable_source(entity text, source text, enabled boolean) LANGUAGE sql AS $$
  SELECT er_internal.known_source(source);
  UPDATE er_sources SET enabled = enable_source.enabled WHERE source_name = source;
$$;
