-- It runs with the caller's rights, on the labels and on xref.
CREATE FUNCTION er.evaluate(entity text, labels regclass, label_column text DEFAULT 'label',
  OUT "precision" float8, OUT recall float8, OUT f1 float8, OUT true_pairs bigint, OUT false_pairs bigint,
  OUT missed_pairs bigint, OUT records bigint, OUT unknown_records bigint)
STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  columns text[] := er_internal.column_names(labels);
  labelled_twice text;
BEGIN
  PERFORM er_internal.known('entity', entity, ARRAY(SELECT e.entity FROM er.entities e ORDER BY 1));
  EXECUTE format($query$
    WITH labelled AS (
      SELECT source_name, source_key, min(label) AS label, min(label) <> max(label) AS is_ambiguous
      FROM (SELECT %I::text COLLATE "C", %I::text COLLATE "C", %I::text COLLATE "C" FROM %s) given (source_name, source_key, label)
      WHERE btrim(label) <> '' GROUP BY 1, 2
    ), cells AS (
      SELECT label, global_id, count(xref.source_key) AS known, count(*) AS given,
             min(format('record "%%s" of source "%%s"', source_key, source_name)) FILTER (WHERE is_ambiguous) AS ambiguous
      FROM labelled LEFT JOIN %I.xref USING (source_name, source_key) GROUP BY 1, 2
    ), pairs AS (
      SELECT (SELECT coalesce(sum(known * (known - 1) / 2), 0) FROM cells WHERE global_id IS NOT NULL) AS right_ones,
             (SELECT coalesce(sum(n * (n - 1) / 2), 0) FROM (SELECT sum(known) FROM cells WHERE global_id IS NOT NULL GROUP BY global_id) sizes (n)) AS made,
             (SELECT coalesce(sum(n * (n - 1) / 2), 0) FROM (SELECT sum(known) FROM cells GROUP BY label) sizes (n)) AS due
    )
    SELECT right_ones, made - right_ones, due - right_ones, totals.*
    FROM pairs, (SELECT coalesce(sum(known), 0), sum(given - known), min(ambiguous) FROM cells) totals $query$,
    er_internal.known_loosely('column', 'source_name', columns), er_internal.known_loosely('column', 'source_key', columns),
    er_internal.known_loosely('column', coalesce((er_internal.parse_names(label_column, 'label_column'))[1], ''), columns),
    labels, entity)
  INTO true_pairs, false_pairs, missed_pairs, records, unknown_records, labelled_twice;

  IF labelled_twice IS NOT NULL THEN
    RAISE unique_violation USING MESSAGE = format('%s gives %s two labels', labels, labelled_twice),
      HINT = 'Give each record one label, the same for all records that belong together.';
  ELSIF records = 0 THEN
    RAISE invalid_parameter_value USING MESSAGE = format('%s labels no record of entity "%s"', labels, entity),
      HINT = 'Run the entity first, and write source_name and source_key as its table xref does.';
  END IF;
  "precision" := true_pairs::float8 / nullif(true_pairs + false_pairs, 0);
  recall := true_pairs::float8 / nullif(true_pairs + missed_pairs, 0);
  f1 := 2 * true_pairs::float8 / nullif(2 * true_pairs + false_pairs + missed_pairs, 0);
END $$;
COMMENT ON FUNCTION er.evaluate IS 'pairwise precision, recall and F1 of the entity against (source_name, source_key, label) rows';
