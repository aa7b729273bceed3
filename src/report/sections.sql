-- The charts of er.report. Each is NULL if it has nothing to show.

-- A query of a versioned table as it was after batch $1.
CREATE FUNCTION er_internal.rows_as_of(versioned_table text, columns text) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT format('(SELECT %1$s FROM %2$I WHERE batch_id <= $1 UNION ALL SELECT %1$s FROM %3$I WHERE batch_id <= $1 AND er_until > $1)',
                columns, versioned_table, er_internal.history_of(versioned_table))
$$;

CREATE FUNCTION er_internal.funnel_chart(batch bigint) RETURNS text STABLE LANGUAGE plpgsql AS $$
BEGIN
  RETURN (
    SELECT string_agg(er_internal.bar(label, er_internal.show_count(total), longest, parts, paints, names), '' ORDER BY place) ||
           er_internal.legend('{new, updated, deleted, rejected}', '{new, updated, gone, warned}')
    FROM (SELECT stage.*, total, max(total) OVER () AS longest
          FROM batches b, LATERAL (VALUES
            (1, 'Rows read', ARRAY[greatest(rows_read - rows_rejected, 0), least(rows_rejected, rows_read)], '{plain, warned}'::text[],
             '{accepted, rejected}'::text[]),
            (2, 'Rows accepted', ARRAY[greatest(rows_read - rows_rejected, 0)], '{plain}', NULL),
            (3, 'Records changed', ARRAY[rows_inserted, rows_updated, rows_deleted], '{new, updated, gone}', '{new, updated, deleted}'),
            (4, 'Golden records changed', ARRAY[golden_inserted, golden_updated, golden_deleted], '{new, updated, gone}',
             '{new, updated, deleted}')) stage (place, label, parts, paints, names),
            LATERAL (SELECT sum(part) AS total FROM unnest(parts) part) totals
          WHERE b.batch_id = batch) stages
    WHERE longest > 0);
END $$;

-- With many sources, the steps of one kind are added up.
CREATE FUNCTION er_internal.step_chart(batch bigint) RETURNS text STABLE LANGUAGE plpgsql AS $$
DECLARE
  are_few boolean := (SELECT count(*) <= 16 FROM batch_steps WHERE batch_id = batch AND skipped IS NULL);
BEGIN
  RETURN (
    SELECT string_agg(er_internal.bar(label, er_internal.show_time(seconds), longest, ARRAY[seconds]), '' ORDER BY first_no)
    FROM (SELECT concat_ws(' ', step, CASE WHEN are_few THEN nullif(concat_ws('/', source_name, dataset), '') END) AS label,
                 min(step_no) AS first_no, sum(extract(epoch FROM elapsed)) AS seconds, max(sum(extract(epoch FROM elapsed))) OVER () AS longest
          FROM batch_steps WHERE batch_id = batch AND skipped IS NULL AND elapsed > '0' GROUP BY 1) steps);
END $$;

CREATE FUNCTION er_internal.action_chart(batch bigint) RETURNS text STABLE LANGUAGE plpgsql AS $$
BEGIN
  RETURN (
    SELECT string_agg(er_internal.bar(label, er_internal.show_count(ids), longest, ARRAY[ids]), '' ORDER BY ids DESC, label COLLATE "C")
    FROM (SELECT coalesce(action, 'values only') AS label, sum(size) AS ids, max(sum(size)) OVER () AS longest
          FROM er_change_log, cardinality(array_remove(global_ids, 0)) size
          WHERE batch_id = batch AND size > 0 AND relation = CASE WHEN action IS NULL THEN 'golden' ELSE 'xref' END GROUP BY 1) actions);
END $$;

-- How many clusters have each number of records.
CREATE FUNCTION er_internal.cluster_sizes(batch bigint) RETURNS jsonb STABLE LANGUAGE plpgsql AS $$
DECLARE
  sizes jsonb;
BEGIN
  EXECUTE format('SELECT jsonb_object_agg(size, clusters)
                  FROM (SELECT size, count(*) AS clusters
                        FROM (SELECT count(*) AS size FROM %s x WHERE global_id IS NOT NULL GROUP BY global_id) members GROUP BY size) sizes',
                 er_internal.rows_as_of('xref', 'global_id')) INTO sizes USING batch;
  RETURN sizes;
END $$;

CREATE FUNCTION er_internal.size_chart(sizes jsonb) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT string_agg(er_internal.bar(label, er_internal.show_count(clusters), longest, ARRAY[clusters]), '' ORDER BY band)
  FROM (SELECT band, sum(value::bigint) AS clusters, max(sum(value::bigint)) OVER () AS longest,
               CASE WHEN band = 1 THEN '1 record' WHEN count(*) = 1 THEN er_internal.show_count(min(size)) || ' records'
                    ELSE format('%s to %s records', er_internal.show_count(min(size)), er_internal.show_count(max(size))) END AS label
        FROM jsonb_each_text(sizes), CAST(key AS bigint) size, width_bucket(size, '{1, 2, 3, 4, 5, 10, 100, 1000}'::bigint[]) band
        GROUP BY band) bands
$$;

-- By root cause, so that one bad parent shows as its own rule and not as that of each row that it took along.
CREATE FUNCTION er_internal.reject_chart(batch bigint, OUT chart text, OUT rejected numeric) STABLE LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format($query$
    SELECT string_agg(er_internal.bar(format('%%s in %%s', cause, source), er_internal.show_count(row_count), longest, ARRAY[row_count], '{warned}'),
                      '' ORDER BY place) FILTER (WHERE place <= 8), sum(row_count)
    FROM (SELECT *, max(row_count) OVER () AS longest,
                 row_number() OVER (ORDER BY row_count DESC, cause COLLATE "C", source COLLATE "C") AS place
          FROM (SELECT coalesce(root_rule, rule) AS cause, coalesce(root_source COLLATE "C", source_name) AS source, count(*) AS row_count
                FROM %s rejects GROUP BY 1, 2) causes) ranked $query$,
    er_internal.rows_as_of('er_rejects', 'source_name, rule, root_source, root_rule')) INTO chart, rejected USING batch;
END $$;

-- A record's source never changes, and records that follow each other mostly share one. So a search among the first
-- numbers of such runs takes the place of a join with every record.
CREATE FUNCTION er_internal.values_by_source(batch bigint) RETURNS TABLE (attribute text, supplier text, supplied numeric)
STABLE LANGUAGE plpgsql AS $$
DECLARE
  starts integer[];
  sources text[];
BEGIN
  SELECT array_agg(er_no ORDER BY er_no), array_agg(source_name ORDER BY er_no) INTO starts, sources
  FROM (SELECT er_no, source_name, lag(source_name) OVER (ORDER BY er_no) AS before
        FROM (SELECT er_no, source_name FROM er_records
              UNION ALL SELECT er_no, source_name FROM er_past_records WHERE batch_id <= batch AND er_until > batch) known) ordered
  WHERE source_name IS DISTINCT FROM before;

  FOR attribute, supplier, supplied IN EXECUTE format($query$
    SELECT origin.attribute, CASE WHEN origin.rule <> 'override' THEN run.source END, sum(counted)
    FROM (SELECT origin_no, width_bucket(record_no, $2) AS run_no, count(*) AS counted
          FROM (SELECT unnest(records) AS record_no, unnest(origins) AS origin_no FROM %s lineage) value GROUP BY 1, 2) counts
    JOIN er_origins origin USING (origin_no) LEFT JOIN unnest($3) WITH ORDINALITY run (source, run_no) USING (run_no)
    WHERE origin.attribute IS NOT NULL GROUP BY 1, 2 $query$, er_internal.rows_as_of('er_lineage', 'records, origins'))
  USING batch, starts, sources COLLATE "default"
  LOOP
    RETURN NEXT;
  END LOOP;
END $$;

-- One bar for all values, and one for each of the first attributes. A bar's length is the share of golden records filled.
CREATE FUNCTION er_internal.source_chart(batch bigint, clusters numeric) RETURNS text STABLE LANGUAGE plpgsql AS $$
DECLARE
  attributes text[] := (er_internal.attributes_of(''))[:15];
BEGIN
  RETURN (
    WITH counts AS MATERIALIZED (SELECT attribute, coalesce(supplier, '(overrides)') AS supplier, supplied FROM er_internal.values_by_source(batch)),
    ranks AS (SELECT supplier, least(row_number() OVER (ORDER BY sum(supplied) DESC, supplier COLLATE "C"), 8) AS rank FROM counts GROUP BY 1),
    parts AS (SELECT attribute, rank, CASE WHEN rank = 8 THEN '(others)' ELSE supplier END AS name, sum(supplied) AS part
              FROM counts JOIN ranks USING (supplier) GROUP BY rank, 3, ROLLUP (attribute)),
    bars AS (SELECT array_position(attributes, attribute) AS place,
                    er_internal.bar(coalesce(attribute, 'All values'),
                                    CASE WHEN attribute IS NULL THEN er_internal.show_count(sum(part)) ELSE er_internal.percent(sum(part), clusters, 0) END,
                                    CASE WHEN attribute IS NULL THEN sum(part) ELSE greatest(clusters, sum(part)) END, array_agg(part ORDER BY rank),
                                    array_agg('c' || rank ORDER BY rank), array_agg(name ORDER BY rank)) AS bar
             FROM parts WHERE attribute IS NULL OR attribute = ANY (attributes) GROUP BY attribute)
    SELECT (SELECT string_agg(bar, '' ORDER BY place NULLS FIRST) FROM bars) ||
           er_internal.legend(array_agg(name || ' ' || er_internal.percent(part, total, 0) ORDER BY rank), array_agg('c' || rank ORDER BY rank))
    FROM (SELECT *, sum(part) OVER () AS total FROM parts WHERE attribute IS NULL) shares);
END $$;

CREATE FUNCTION er_internal.trend_chart(first_batch bigint, batch bigint) RETURNS text STABLE LANGUAGE plpgsql AS $$
BEGIN
  RETURN (
    WITH recent AS (
      SELECT *, sum(coalesce(golden_inserted - golden_deleted, 0)) OVER (ORDER BY batch_id) AS clusters
      FROM batches WHERE batch_id <= batch ORDER BY batch_id DESC LIMIT batch - first_batch + 1),
    charts AS (
      SELECT place, er_internal.column_chart(title, array_agg(format('batch %s, %s', batch_id, kind) ORDER BY batch_id),
               array_agg(coalesce(height, 0) ORDER BY batch_id),
               array_agg(CASE place WHEN 4 THEN er_internal.show_time(height) ELSE er_internal.show_count(height) END ORDER BY batch_id),
               array_agg(CASE WHEN status = 'failed' THEN 'gone' WHEN rows_read > 0 THEN 'updated' ELSE 'plain' END ORDER BY batch_id)) AS chart
      FROM recent, LATERAL (VALUES (1, 'Golden records', clusters), (2, 'Golden changes', golden_inserted + golden_updated + golden_deleted),
                                   (3, 'Rows rejected', rows_rejected), (4, 'Time', extract(epoch FROM finished_at - started_at))) measure (place, title, height)
      GROUP BY place, title)
    SELECT '<div class="trend">' || string_agg(chart, '' ORDER BY place) || '</div>' ||
           er_internal.legend('{read sources, other batches, failed}', '{updated, plain, gone}')
    FROM charts);
END $$;
