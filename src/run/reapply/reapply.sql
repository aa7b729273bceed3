CREATE PROCEDURE er.reapply(entities text, suites text DEFAULT NULL, block_size integer DEFAULT 1024,
  commit_interval integer DEFAULT 1024, workers integer DEFAULT NULL, on_behalf_of text DEFAULT NULL, wait interval DEFAULT '0')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_reapply';
COMMENT ON PROCEDURE er.reapply IS 'puts today''s quality rules into effect on the stored data, committing as it goes';

-- Waits for the workers of a leader that has died. Each takes a weaker lock before it looks whether it should stop.
CREATE PROCEDURE er_internal.outlast_workers() LANGUAGE sql AS $$
  LOCK er_reapply_parts IN EXCLUSIVE MODE
$$;

-- What was done under other rules must be done again, so its rows will be read, and perhaps rejected, again.
CREATE PROCEDURE er_internal.plan_reapply(new_stamp text, must_publish_all boolean) LANGUAGE sql AS $$
  INSERT INTO er_reapply_plan SELECT new_stamp, false WHERE NOT EXISTS (SELECT FROM er_reapply_plan);
  UPDATE er_reapply_parts SET part = NULL, counts = CASE WHEN step IS NOT NULL THEN 0::bigint || counts[2:4] || 0::bigint || counts[6] END
  WHERE new_stamp <> (SELECT stamp FROM er_reapply_plan);
  UPDATE er_reapply_plan SET stamp = new_stamp, publishes_all = publishes_all OR must_publish_all;
$$;

CREATE PROCEDURE er_internal.forget_reapply() LANGUAGE sql AS $$
  DELETE FROM er_reapply_plan;
  DELETE FROM er_reapply_parts;
$$;

CREATE PROCEDURE er_internal.abandon_reapply() LANGUAGE sql AS $$
  CALL er_internal.outlast_workers();
  CALL er_internal.forget_reapply();
  UPDATE batches SET status = 'abandoned', finished_at = clock_timestamp() WHERE status = 'running';
$$;

