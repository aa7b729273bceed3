CREATE PROCEDURE er.migrate(entity text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_migrate';
COMMENT ON PROCEDURE er.migrate IS 'brings an entity from an earlier release to this one''s format, as its next batch would';

-- A release that changes the stored format raises format_version in format.h, and adds a procedure without arguments,
-- er_internal.migrate_from_N, that takes an entity from format N to the next.
CREATE PROCEDURE er_internal.migrate(stored bigint, wanted bigint) LANGUAGE plpgsql AS $$
DECLARE
  step text;
BEGIN
  FOR version IN stored..wanted - 1 LOOP
    step := format('er_internal.%I()', 'migrate_from_' || version);
    IF to_regprocedure(step) IS NULL THEN
      RAISE feature_not_supported USING HINT = 'Run ALTER EXTENSION er_extension UPDATE.',
        MESSAGE = format('the installed extension cannot migrate entity "%s" from format %s', current_schema, version);
    END IF;
    EXECUTE 'CALL ' || step;
  END LOOP;
  UPDATE er_entity SET format_version = wanted;
  PERFORM er_internal.log_configuration('migrate', jsonb_build_object('from_format', stored, 'to_format', wanted));
  CALL er_internal.apply_access();
END $$;

CREATE PROCEDURE er_internal.migrate_from_1() LANGUAGE plpgsql AS $$
DECLARE
  partial regclass;
  child text;
BEGIN
  ALTER TABLE er_tables DROP history, DROP indexes, DROP unique_key, DROP published, DROP bookkeeping;
  DELETE FROM er_fingerprints;
  DELETE FROM er_key_index;
  FOR partial IN SELECT indexrelid FROM pg_index WHERE indrelid = 'er_past_xref'::regclass AND indpred IS NOT NULL LOOP
    EXECUTE format('DROP INDEX %s', partial);
  END LOOP;
  CALL er_internal.create_tables(current_schema);
  CALL er_internal.migrate_requests_from_1();
  IF (SELECT filled_in > 0 FROM er_tables WHERE name = 'er_overrides') THEN
    DROP INDEX IF EXISTS er_overrides_record_no_idx;
    CREATE INDEX ON er_overrides (record_no, attribute, decision_id);
  END IF;
  FOR child IN SELECT dataset FROM er_datasets LOOP
    CALL er_internal.follow_columns(child);
  END LOOP;
END $$;

-- Format 1 kept a request's members in three lists. Each version of a request gives a version of its members.
CREATE PROCEDURE er_internal.migrate_requests_from_1() LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO er_request_members
  SELECT request_id, record_no, nullif(old_id, 0), group_no, batch_id
  FROM er_requests, unnest(records, old_ids, groups) member (record_no, old_id, group_no);
  INSERT INTO er_past_request_members
  SELECT request_id, record_no, nullif(old_id, 0), group_no, batch_id, er_until
  FROM er_past_requests LEFT JOIN unnest(records, old_ids, groups) member (record_no, old_id, group_no) ON true;
  UPDATE er_tables SET filled_in = (SELECT filled_in FROM er_tables WHERE name = 'er_requests') WHERE name = 'er_request_members';
  IF (SELECT filled_in > 0 FROM er_tables WHERE name = 'er_requests') THEN
    CREATE INDEX ON er_request_members (request_id);
  END IF;
  CALL er_internal.create_identity_views();
  ALTER TABLE er_requests DROP records, DROP old_ids, DROP groups;
  ALTER TABLE er_past_requests DROP records, DROP old_ids, DROP groups;
END $$;
