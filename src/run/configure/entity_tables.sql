-- The stored format of an entity. docs/architecture.md describes it.

CREATE PROCEDURE er_internal.create_schema(entity text) LANGUAGE plpgsql AS $$
DECLARE
  existing oid := (SELECT oid FROM pg_namespace WHERE nspname::text = entity);
BEGIN
  CALL er_internal.check_name('entity', entity);
  IF entity LIKE 'pg\_%' OR entity = '$user' THEN
    RAISE reserved_name USING MESSAGE = format('an entity cannot be named "%s"', entity),
      HINT = 'The server keeps that name for itself. Choose another.';
  ELSIF existing IS NULL THEN
    EXECUTE format('CREATE SCHEMA %I', entity);
  -- An empty one will do: that is how a DBA lets in an owner who may not create schemas.
  ELSIF EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = existing)
     OR NOT EXISTS (SELECT FROM pg_namespace WHERE oid = existing AND pg_get_userbyid(nspowner) = current_user) THEN
    RAISE duplicate_schema USING MESSAGE = format('schema "%s" already exists, and is no entity', entity),
      HINT = 'An entity has a schema of its own. Choose another name.';
  END IF;

  -- The marker by which entities are found.
  EXECUTE format($ddl$
    CREATE TABLE %I.er_entity AS
    SELECT 1 AS format_version, '' AS search_path, gen_random_uuid()::text AS salt, 'default' AS ruleset,
           0::bigint AS config_version, NULL::text AS batch_group, 0::bigint AS pruned_before $ddl$, entity);
  EXECUTE format('ALTER TABLE %I.er_entity REPLICA IDENTITY FULL', entity);
END $$;

CREATE PROCEDURE er_internal.create_configuration_tables() LANGUAGE plpgsql AS $$
BEGIN
  CREATE TABLE er_tables (name text PRIMARY KEY, history text, indexes text[], unique_key boolean, published boolean,
                          bookkeeping boolean, filled_in bigint, last_record_no integer);
  CREATE TABLE er_datasets (dataset text PRIMARY KEY, end_date_column text);
  CREATE TABLE er_sources (source_name text PRIMARY KEY, priority integer, position integer, enabled boolean,
                           duplicate_free boolean);
  CREATE TABLE er_feeds (source_name text, dataset text, relation text, key text, parent_key text, mapping text,
                         bound text[], load text, delete_mode text, deleted_when text, updated_column text,
                         sequence_column text, date_order text, on_bad_value text, max_deleted float8,
                         max_rejected float8, PRIMARY KEY (source_name, dataset));
  CREATE TABLE er_rulesets (ruleset text PRIMARY KEY);
  INSERT INTO er_rulesets VALUES ('default');
  CREATE TABLE er_match_rules (ruleset text, rule text, kind text, keys text, condition text, review boolean,
                               case_sensitive boolean, max_shared integer, relation text, merge_at float8,
                               review_at float8, compare text, block text, max_block integer, PRIMARY KEY (ruleset, rule));
  CREATE TABLE er_survivorship (ruleset text, dataset text, rules text, keep text, group_by text,
                                PRIMARY KEY (ruleset, dataset));
  CREATE TABLE er_trust (source_name text, dataset text, attribute text, max float8, min float8, decay_seconds float8,
                         curve text, PRIMARY KEY (source_name, dataset, attribute));
  CREATE TABLE er_hooks (point text, routine text, position integer, PRIMARY KEY (point, routine));
  CREATE TABLE er_origins (origin_no smallint PRIMARY KEY, dataset text, attribute text, rule text);

  CREATE TABLE configuration_log (config_version bigint PRIMARY KEY, changed_at timestamptz, changed_by text,
                                  routine text, arguments jsonb);
  COMMENT ON TABLE configuration_log IS 'every change of configuration, with who made it and when';
END $$;

CREATE PROCEDURE er_internal.create_batch_tables() LANGUAGE plpgsql AS $$
BEGIN
  CREATE TABLE batches (batch_id bigint PRIMARY KEY, kind text, status text, as_of timestamptz, run_by text,
                        on_behalf_of text, started_at timestamptz, finished_at timestamptz, config_version bigint,
                        parent_batch bigint, changed boolean, rows_read bigint, rows_inserted bigint,
                        rows_updated bigint, rows_deleted bigint, rows_rejected bigint, golden_inserted bigint,
                        golden_updated bigint, golden_deleted bigint, comment text, error text);
  COMMENT ON TABLE batches IS 'every run, rollback and steward''s call';
  CREATE TABLE batch_steps (batch_id bigint, step_no bigint, step text, source_name text, dataset text,
                            elapsed interval, rows_read bigint, rows_inserted bigint, rows_updated bigint,
                            rows_deleted bigint, rows_rejected bigint, skipped text, PRIMARY KEY (batch_id, step_no));
  COMMENT ON TABLE batch_steps IS 'the time and counts of each step of a batch, or why it was skipped';

  CALL er_internal.create_versioned_table('er_applied', 'subject text COLLATE "C", stamp text', '{subject}', bookkeeping => true);
  CALL er_internal.create_versioned_table('er_backlog', 'list text COLLATE "C", items bigint[], since bigint', '{list}',
                                          bookkeeping => true);
  CALL er_internal.create_versioned_table('er_due', 'global_id bigint, due_at timestamptz', '{global_id, due_at}',
                                          bookkeeping => true);
  CALL er_internal.create_change_feed();
END $$;

CREATE PROCEDURE er_internal.create_staging_tables() LANGUAGE plpgsql AS $$
DECLARE
  problems text;
BEGIN
  FOREACH problems IN ARRAY ARRAY['er_rejects', 'er_violations'] LOOP
    CALL er_internal.create_versioned_table(problems,
      'source_name text COLLATE "C", dataset text COLLATE "C", source_key text COLLATE "C", rule text, message text,
       given text[], may_mend boolean, root_source text, root_dataset text, root_key text, root_rule text',
      ARRAY['source_name, dataset, source_key', 'source_name, dataset, may_mend'], unique_key => false);
  END LOOP;

  CREATE TABLE er_fingerprints (source_name text COLLATE "C", dataset text COLLATE "C", position bigint, stamp text,
                                entries bytea, PRIMARY KEY (source_name, dataset, position));
  ALTER TABLE er_fingerprints ALTER entries SET STORAGE PLAIN, ALTER stamp SET STORAGE PLAIN;
  CREATE TABLE er_erased_keys (key_hash bytea PRIMARY KEY);
  CREATE TABLE er_erasures (batch_id bigint PRIMARY KEY, global_ids bigint[]);
END $$;

CREATE PROCEDURE er_internal.create_matching_tables() LANGUAGE plpgsql AS $$
BEGIN
  CREATE TABLE er_key_index (segment integer, chunk integer, content bytea);
  ALTER TABLE er_key_index ALTER content SET STORAGE PLAIN, REPLICA IDENTITY FULL;
  CREATE INDEX ON er_key_index (segment, chunk);

  CALL er_internal.create_versioned_table('er_common_keys', 'key_hash bytea, rule text, value text, records bigint', '{key_hash}');
  CALL er_internal.create_versioned_table('er_pairs', 'rule text COLLATE "C", record_a integer, record_b integer, score float8',
                                          ARRAY['rule, record_a, record_b', 'record_a', 'record_b']);
  CALL er_internal.create_versioned_table('er_reviews',
    'review_id bigint, record_a integer, record_b integer, rule text, score float8, explanation text',
    '{review_id, record_a, record_b}');
  CREATE SEQUENCE er_review_ids;
END $$;

CREATE PROCEDURE er_internal.create_identity_tables() LANGUAGE plpgsql AS $$
BEGIN
  CREATE SEQUENCE er_global_ids;
  CALL er_internal.create_versioned_table('xref', 'source_name text COLLATE "C", source_key text COLLATE "C", global_id bigint',
                                          ARRAY['source_name, source_key', 'global_id'], published => true);
  COMMENT ON TABLE xref IS 'the global ID of every active record';
  CREATE INDEX ON er_past_xref (global_id, er_until) WHERE global_id IS NOT NULL;
  CALL er_internal.create_as_of_functions('xref');
  CALL er_internal.create_versioned_table('er_former_members', 'record_no integer, global_id bigint, reclaimable boolean',
                                          '{record_no, global_id}');

  CREATE SEQUENCE er_request_ids;
  CALL er_internal.create_versioned_table('er_requests',
    'request_id bigint, action text, status text, records bigint[], old_ids bigint[], groups bigint[], raised_in bigint',
    '{request_id}');
  CALL er_internal.create_versioned_table('er_pending_records', 'record_no integer, request_id bigint', '{record_no}');

  CREATE SEQUENCE er_decision_ids;
  CALL er_internal.create_versioned_table('er_decisions',
    'decision_id bigint, kind text, comment text, decided_by text, decided_at timestamptz', '{decision_id}');
  CALL er_internal.create_versioned_table('er_decision_members',
    'decision_id bigint, record_no integer, group_no integer, side integer', '{decision_id, record_no}', unique_key => false);
  CALL er_internal.create_versioned_table('er_overrides', 'decision_id bigint, record_no integer, attribute text, value text',
                                          '{decision_id, record_no}');
END $$;

-- `attributes` are column definitions.
CREATE PROCEDURE er_internal.create_dataset_tables(dataset text, attributes text) LANGUAGE plpgsql AS $$
DECLARE
  is_own boolean := dataset = '';
  golden text := er_internal.table_of('golden', dataset);
BEGIN
  CALL er_internal.create_versioned_table(er_internal.table_of('er_records', dataset),
    format('source_name text COLLATE "C", source_key text COLLATE "C", %s, er_no integer, er_state "char",
            er_parent text COLLATE "C", er_sequence numeric, er_updated timestamptz, er_raw text[], er_confidence float8',
           attributes),
    ARRAY['er_no', 'source_name, source_key'] || CASE WHEN NOT is_own THEN ARRAY['source_name, er_parent'] END);
  CALL er_internal.create_versioned_table(golden, 'global_id bigint, ' || attributes, '{global_id}', is_own, published => true);
  -- For each value that is not NULL: its record's number, and its row of er_origins.
  CALL er_internal.create_versioned_table(er_internal.table_of('er_lineage', dataset),
                                          'global_id bigint, records integer[], origins smallint[]', '{global_id}', is_own);
  CALL er_internal.create_versioned_table(er_internal.table_of('er_warnings', dataset),
                                          'global_id bigint, rule text, message text', '{global_id}', unique_key => false);
  IF is_own THEN
    ALTER TABLE golden ADD PRIMARY KEY (global_id), REPLICA IDENTITY DEFAULT;
    COMMENT ON TABLE golden IS 'one row for each live entity';
  END IF;
END $$;

CREATE FUNCTION er_internal.log_configuration(routine text, arguments jsonb) RETURNS void LANGUAGE sql AS $$
  WITH counted AS (UPDATE er_entity SET config_version = config_version + 1 RETURNING config_version)
  INSERT INTO configuration_log
  SELECT config_version, clock_timestamp(), session_user, log_configuration.routine,
         jsonb_strip_nulls(log_configuration.arguments) - 'entity'
  FROM counted
$$;

-- Numbers are never used again, since old versions of the lineage hold them.
CREATE FUNCTION er_internal.origin_number(dataset text, attribute text, rule text) RETURNS smallint LANGUAGE sql AS $$
  LOCK er_origins IN EXCLUSIVE MODE;  -- against the other workers of a reapply
  INSERT INTO er_origins SELECT coalesce(max(origin_no), 0) + 1, $1, $2, $3 FROM er_origins o
  HAVING count(*) FILTER (WHERE (o.dataset, o.attribute, o.rule) = ($1, $2, $3)) = 0;
  SELECT origin_no FROM er_origins o WHERE (o.dataset, o.attribute, o.rule) = ($1, $2, $3);
$$;
