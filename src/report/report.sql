CREATE FUNCTION er.report(entity text, batch_id bigint DEFAULT NULL) RETURNS text
STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'er_read_as_steward';
COMMENT ON FUNCTION er.report IS 'a self-contained HTML page of charts about a batch, by default the last';

CREATE FUNCTION er_internal.report_header(entity text, batch bigint) RETURNS text STABLE LANGUAGE plpgsql AS $$
BEGIN
  RETURN coalesce(
    (SELECT format('<h1>%s <span>batch %s, %s</span></h1><p>%s</p>%s', er_internal.html(entity), batch_id, er_internal.html(kind),
              concat_ws(' &middot; ', 'Started <time>' || to_char(started_at, 'YYYY-MM-DD HH24:MI') || '</time> UTC by ' || er_internal.html(run_by),
                        er_internal.html(status) || ' after ' || er_internal.show_time(extract(epoch FROM finished_at - started_at)),
                        'business date <time>' || to_char(as_of, 'YYYY-MM-DD') || '</time>',
                        '&ldquo;' || nullif(er_internal.html(comment), '') || '&rdquo;'),
              '<p class="error"><b>Nothing changed:</b> ' || nullif(er_internal.html(error), '') || '</p>')
     FROM batches WHERE batch_id = batch),
    format('<h1>%s</h1><p>No batch has run yet.</p>', er_internal.html(entity)));
END $$;

CREATE FUNCTION er_internal.report(entity text, batch bigint) RETURNS text STABLE LANGUAGE plpgsql AS $$
DECLARE
  last_batch bigint := (SELECT coalesce(max(batch_id), 0) FROM batches);
  first_batch bigint := least(greatest(coalesce(batch, last_batch) - 29, 1), last_batch);
  pruned text;
  state bigint;  -- NULL if pruned: no row is as of that
  sizes jsonb;
  clusters numeric;
  members numeric;
  rejects record;
  pending bigint;
BEGIN
  IF batch NOT BETWEEN 1 AND last_batch THEN
    RAISE invalid_parameter_value USING MESSAGE = format('entity "%s" has no batch %s', entity, batch),
      HINT = format('Its last batch is %s.', last_batch);
  END IF;
  batch := coalesce(batch, last_batch);
  IF batch < (SELECT pruned_before FROM er_entity) THEN
    pruned := 'The history of this batch was pruned.';
  ELSE
    state := batch;
  END IF;

  sizes := er_internal.cluster_sizes(state);
  SELECT sum(value::bigint), sum(key::bigint * value::bigint) INTO clusters, members FROM jsonb_each_text(sizes);
  SELECT * INTO rejects FROM er_internal.reject_chart(state);
  EXECUTE format('SELECT count(*) FROM %s r WHERE status = ''pending''', er_internal.rows_as_of('er_requests', 'status'))
  INTO pending USING state;

  RETURN concat(
    E'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">\n',
    E'<meta http-equiv="Content-Security-Policy" content="default-src ''none''; style-src ''unsafe-inline''">\n',
    format(E'<title>%s, batch %s</title><style>%s</style></head>\n', er_internal.html(entity), batch, er_internal.style_sheet()),
    '<body><header>', er_internal.report_header(entity, batch), E'</header>\n',
    (SELECT '<dl>' || string_agg(format('<div><dt>%s</dt><dd>%s</dd></div>', label, figure), '') || E'</dl>\n'
     FROM (VALUES ('Golden records', er_internal.show_count(clusters)), ('Source records', er_internal.show_count(members)),
                  ('Duplicates', er_internal.percent(members - clusters, members, 1)),
                  ('Rows kept out', er_internal.show_count(rejects.rejected)),
                  ('Pending requests', er_internal.show_count(pending))) tile (label, figure) WHERE pruned IS NULL),
    '<main>',
    er_internal.card('Funnel', 'From the rows that this batch read to the golden records that it changed',
                     er_internal.funnel_chart(batch), 'It read and changed no row.'),
    er_internal.card('Actions', 'Global IDs, by what this batch did to them', er_internal.action_chart(batch),
                     coalesce(pruned, 'No ID changed.')),
    er_internal.card('Step times', 'In the order in which the steps ran', er_internal.step_chart(batch), 'No step is on record.'),
    er_internal.card('Sources of golden values', 'How often each attribute is filled, and from which source',
                     er_internal.source_chart(state, clusters), coalesce(pruned, 'Nothing is published.')),
    er_internal.card('Cluster sizes', 'Golden records, by their number of source records', er_internal.size_chart(sizes),
                     coalesce(pruned, 'No record has an ID.')),
    er_internal.card('Top reject causes', 'Rows kept out after this batch, by root cause', rejects.chart,
                     coalesce(pruned, 'No row is kept out.')),
    er_internal.card('Trend', format('Batches %s to %s', first_batch, batch), er_internal.trend_chart(first_batch, batch),
                     'There is no batch.'),
    '</main></body></html>');
END $$;
