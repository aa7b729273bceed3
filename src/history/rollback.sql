CREATE PROCEDURE er.rollback(entity text, to_batch bigint DEFAULT NULL, force boolean DEFAULT false, wait interval DEFAULT '0')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_rollback';
COMMENT ON PROCEDURE er.rollback IS 'makes the data what it was after a batch; by default, undoes the last run that changed anything';

CREATE FUNCTION er_internal.delta_loads_in(batch_ids bigint[]) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT string_agg(format('%s (batch %s)', concat_ws('/', step.source_name, step.dataset), step.batch_id), ', '
                    ORDER BY step.batch_id, step.step_no)
  FROM batch_steps step JOIN er_feeds feed ON (feed.source_name, feed.dataset) = (step.source_name, coalesce(step.dataset, ''))
  WHERE step.batch_id = ANY (batch_ids) AND step.step = 'stage' AND feed.load = 'delta' AND step.rows_read > 0
    AND step.rows_inserted + step.rows_updated + step.rows_deleted + step.rows_rejected > 0
$$;
