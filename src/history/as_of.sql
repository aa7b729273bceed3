-- Reading the past. These name the entity, since its wrappers call them under any search path.

-- True, or an error: the state after that batch can be read.
CREATE FUNCTION er_internal.require_history(entity text, batch bigint) RETURNS boolean STABLE PARALLEL SAFE
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  pruned_before bigint;
BEGIN
  IF batch IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'the batch is NULL', HINT = 'Give 0 for the state before the first batch.';
  END IF;
  EXECUTE format('SELECT pruned_before FROM %I.er_entity', entity) INTO pruned_before;
  IF greatest(batch, 0) < pruned_before THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = format('the history of entity "%s" before batch %s was pruned', entity, pruned_before),
      HINT = format('Use batch %s or a later one. A copy that is older than that must be taken afresh.', pruned_before);
  END IF;
  RETURN true;
END $$;

CREATE FUNCTION er_internal.batch_at(entity text, batch bigint) RETURNS bigint STABLE PARALLEL SAFE
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  last_batch bigint;
BEGIN
  EXECUTE format('SELECT coalesce(max(batch_id), 0) FROM %I.batches', entity) INTO last_batch;
  IF batch NOT BETWEEN 0 AND last_batch THEN
    RAISE invalid_parameter_value USING MESSAGE = format('entity "%s" has no batch %s', entity, batch),
      HINT = format('Its last batch is %s; 0 is the state before the first.', last_batch);
  END IF;
  PERFORM er_internal.require_history(entity, batch);
  RETURN batch;
END $$;

-- The last batch still in effect whose business date is not later. What was rolled back never held on that date.
CREATE FUNCTION er_internal.batch_at(entity text, as_of timestamptz) RETURNS bigint STABLE STRICT PARALLEL SAFE
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  batch bigint;
BEGIN
  EXECUTE format($query$
    WITH RECURSIVE in_effect AS (
      (SELECT batch_id, parent_batch, as_of FROM %1$I.batches WHERE status = 'finished' ORDER BY batch_id DESC LIMIT 1)
      UNION ALL
      SELECT b.batch_id, b.parent_batch, b.as_of FROM in_effect JOIN %1$I.batches b ON b.batch_id = in_effect.parent_batch
      WHERE in_effect.as_of > $1)
    SELECT coalesce(max(batch_id), 0) FROM in_effect WHERE as_of <= $1 $query$, entity) INTO batch USING as_of;
  RETURN er_internal.batch_at(entity, batch);
END $$;

-- A date stands for its end, in UTC like every time without a zone.
CREATE FUNCTION er_internal.batch_at(entity text, as_of date) RETURNS bigint STABLE PARALLEL SAFE
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
  SELECT er_internal.batch_at(entity, (as_of + time '23:59:59.999999') AT TIME ZONE 'UTC')
$$;

-- A cast to the type of `example` whose error has a hint. An EXCEPTION block would not be parallel safe.
CREATE FUNCTION er_internal.read_as_of(as_of text, example anyelement) RETURNS anyelement STABLE PARALLEL SAFE
LANGUAGE c AS 'MODULE_PATHNAME', 'er_read_as_of';

CREATE FUNCTION er_internal.batch_at(entity text, as_of text) RETURNS bigint STABLE STRICT PARALLEL SAFE
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC' SET DateStyle = 'ISO, YMD' AS $$
BEGIN
  IF as_of ~ '^\s*\d+\s*$' THEN
    RETURN er_internal.batch_at(entity, er_internal.read_as_of(as_of, NULL::bigint));
  ELSIF as_of ~ ':|now' THEN
    RETURN er_internal.batch_at(entity, er_internal.read_as_of(as_of, NULL::timestamptz));
  END IF;
  RETURN er_internal.batch_at(entity, er_internal.read_as_of(as_of, NULL::date));
END $$;

-- The entity's functions that read a published table as it was. They are plain SQL, so that the planner sees through them.
CREATE PROCEDURE er_internal.create_as_of_functions(relation text) LANGUAGE plpgsql AS $$
DECLARE
  history text := er_internal.history_of(relation);
  past_columns text := (
    SELECT string_agg(CASE WHEN past.column_no IS NULL THEN 'NULL' ELSE 'past.' || quote_ident(column_name) END, ', '
                      ORDER BY present.column_no)
    FROM er_internal.columns_of(relation) present LEFT JOIN er_internal.columns_of(history) past USING (column_name));
  batch text := format('er_internal.batch_at(%L, $1)', current_schema);
  point text;
BEGIN
  FOREACH point IN ARRAY ARRAY['batch_id bigint', 'as_of date', 'as_of timestamptz', 'as_of text'] LOOP
    EXECUTE format('CREATE OR REPLACE FUNCTION %I(%s) RETURNS SETOF %I.%I STABLE PARALLEL SAFE LANGUAGE sql AS %L',
      relation || '_as_of', point, current_schema, relation,
      format('SELECT * FROM %1$I.%2$I present
              WHERE er_internal.require_history(%1$L, %5$s) AND present.batch_id <= (SELECT %5$s)
              UNION ALL
              SELECT %4$s FROM %1$I.%3$I past WHERE past.batch_id <= (SELECT %5$s) AND past.er_until > (SELECT %5$s)',
             current_schema, relation, history, past_columns, batch));
  END LOOP;
END $$;

-- A query for the golden rows that stood after one batch, but not after another. It reads only what changed between them.
CREATE FUNCTION er_internal.golden_only_after(batch text, other_batch text) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT format($query$
    SELECT global_id, %2$s FROM %1$I.er_past_golden
    WHERE er_internal.require_history(%1$L, %3$s) AND batch_id <= %3$s AND er_until > %3$s AND (batch_id > %4$s OR er_until <= %4$s)
    UNION ALL
    SELECT global_id, %2$s FROM %1$I.golden
    WHERE batch_id <= %3$s AND global_id IN (SELECT c.global_id FROM %1$I.changes c
                                             WHERE c.relation = 'golden' AND c.batch_id > %4$s AND c.batch_id <= %3$s) $query$,
    current_schema, string_agg(quote_ident(attribute), ', '),
    format('(SELECT er_internal.batch_at(%L, %s))', current_schema, batch),
    format('(SELECT er_internal.batch_at(%L, %s))', current_schema, other_batch))
  FROM unnest(er_internal.attributes_of('')) attribute
$$;

CREATE PROCEDURE er_internal.create_compare_function() LANGUAGE plpgsql AS $$
DECLARE
  pairs text := (SELECT string_agg(format('(%1$L, before.%1$I::text, after.%1$I::text)', attribute), ', ')
                 FROM unnest(er_internal.attributes_of('')) attribute);
BEGIN
  EXECUTE format('CREATE OR REPLACE FUNCTION compare(from_batch bigint, to_batch bigint)
                  RETURNS TABLE (global_id bigint, change text, attribute text, old_value text, new_value text)
                  STABLE PARALLEL SAFE LANGUAGE sql AS %L',
    format($body$
      SELECT coalesce(before.global_id, after.global_id),
             CASE WHEN before.global_id IS NULL THEN 'insert' WHEN after.global_id IS NULL THEN 'delete' ELSE 'update' END,
             pair.*
      FROM (%s) before FULL JOIN (%s) after ON after.global_id = before.global_id
      CROSS JOIN LATERAL (VALUES %s) pair (attribute, old_value, new_value)
      WHERE pair.old_value COLLATE "C" IS DISTINCT FROM pair.new_value $body$,
      er_internal.golden_only_after('$1', '$2'), er_internal.golden_only_after('$2', '$1'), pairs));
END $$;

CREATE PROCEDURE er_internal.create_change_feed() LANGUAGE plpgsql AS $$
BEGIN
  CREATE VIEW changes AS
  SELECT batch_id, nullif(id, 0) AS global_id, relation, change, action, successors
  FROM er_change_log, unnest(global_ids) id
  WHERE batch_id <= (SELECT last.batch_id FROM batches last WHERE status <> 'running' ORDER BY 1 DESC LIMIT 1);
  COMMENT ON VIEW changes IS 'for each batch, the IDs whose rows changed in each published table';

  EXECUTE format('CREATE FUNCTION changes_since(batch_id bigint) RETURNS SETOF %1$I.changes STABLE PARALLEL SAFE LANGUAGE sql AS %2$L',
    current_schema,
    format('SELECT * FROM %1$I.changes c WHERE er_internal.require_history(%1$L, $1) AND c.batch_id > $1', current_schema));
END $$;
