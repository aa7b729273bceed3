CREATE PROCEDURE er.prune_history(entity text, before_batch bigint) LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.prune_history IS 'frees the versions that only the states before that batch need';

CREATE PROCEDURE er_internal.prune_history(entity text, before_batch bigint) LANGUAGE plpgsql AS $$
DECLARE
  last_batch bigint := (SELECT coalesce(max(batch_id), 0) FROM batches);
  versions text;
BEGIN
  CALL er_internal.require(before_batch BETWEEN 0 AND last_batch + 1, format('entity "%s" has no batch %s', entity, before_batch),
                           format('Its last batch is %s.', last_batch));
  -- A failed batch shows the state of the last that finished.
  before_batch := (SELECT coalesce(max(batch_id), 0) FROM batches WHERE batch_id <= before_batch AND status = 'finished');

  FOR versions IN SELECT history FROM er_internal.own_relations() WHERE history IS NOT NULL AND name <> 'xref' LOOP
    EXECUTE format('DELETE FROM %I WHERE er_until <= $1', versions) USING before_batch;
  END LOOP;
  -- A retired ID's last members stay, for er.resolve.
  DELETE FROM er_past_xref past
  WHERE er_until <= before_batch
    AND (global_id IS NULL OR EXISTS (SELECT FROM xref WHERE xref.global_id = past.global_id)
         OR er_until < (SELECT max(er_until) FROM er_past_xref last WHERE last.global_id = past.global_id));
  DELETE FROM er_change_log WHERE batch_id < before_batch;
  UPDATE er_entity SET pruned_before = greatest(pruned_before, before_batch);
END $$;
