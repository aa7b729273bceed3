-- as_of takes a date, a time or their text. One without a zone is in UTC, whatever the session's.

CREATE PROCEDURE er.run(entity text, as_of anycompatible DEFAULT now(), sources text DEFAULT NULL, validate boolean DEFAULT true,
  skip_guard text DEFAULT NULL, rebuild boolean DEFAULT false, wait interval DEFAULT '0')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_run';
COMMENT ON PROCEDURE er.run IS 'brings the entity up to date with its sources, in one batch';

CREATE PROCEDURE er.stage(entity text, as_of anycompatible DEFAULT now(), sources text DEFAULT NULL, validate boolean DEFAULT true,
  skip_guard text DEFAULT NULL, rebuild boolean DEFAULT false, wait interval DEFAULT '0')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_stage';
COMMENT ON PROCEDURE er.stage IS 'the first step of a run: from sources to records';

CREATE PROCEDURE er.merge_records(entity text, as_of anycompatible DEFAULT NULL::timestamptz, skip_guard text DEFAULT NULL,
  rebuild boolean DEFAULT false, wait interval DEFAULT '0')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_merge_records';
COMMENT ON PROCEDURE er.merge_records IS 'the second step of a run: matches, clusters and assigns IDs';

CREATE PROCEDURE er.survive_records(entity text, as_of anycompatible DEFAULT NULL::timestamptz, rebuild boolean DEFAULT false,
  wait interval DEFAULT '0')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_survive_records';
COMMENT ON PROCEDURE er.survive_records IS 'the third step of a run: publishes golden values';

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
