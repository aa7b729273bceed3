-- What users read in an entity's schema, beside its tables. None of it depends on the extension's objects, so that an
-- entity outlives DROP EXTENSION and restores in any order.

CREATE PROCEDURE er_internal.create_rule_views() LANGUAGE plpgsql AS $$
BEGIN
  CREATE VIEW trust AS
  SELECT source_name, nullif(dataset, '') AS dataset, attribute, max, min,
         justify_hours(make_interval(secs => nullif(decay_seconds, 0))) AS decay, curve
  FROM er_trust;
  COMMENT ON VIEW trust IS 'the trust of each source in each attribute, as set or learned; elsewhere it is 0';

  CREATE VIEW match_model AS
  SELECT rule COLLATE "default", item, value, attribute, level, m, u, weight FROM er_model_lines ORDER BY er_model_lines.rule, line;
  COMMENT ON VIEW match_model IS 'what the fuzzy rules have learned: thresholds, blocks, and weights in bits';
END $$;

CREATE PROCEDURE er_internal.create_identity_views() LANGUAGE plpgsql AS $$
BEGIN
  -- Where the records are now that last held an ID.
  CREATE OR REPLACE VIEW er_heirs AS
  SELECT past.global_id, xref.global_id AS heir
  FROM er_past_xref past JOIN xref USING (source_name, source_key)
  WHERE past.global_id IS NOT NULL AND xref.global_id IS NOT NULL
    AND past.er_until = (SELECT max(er_until) FROM er_past_xref last WHERE last.global_id = past.global_id);

  CREATE OR REPLACE VIEW common_keys AS SELECT rule, value, records, batch_id FROM er_common_keys;
  COMMENT ON VIEW common_keys IS 'match keys that too many records share to link anything';

  CREATE OR REPLACE VIEW requests AS
  SELECT request_id, action, status, members.global_ids, members.records_before, members.records_after, raised_in, batch_id
  FROM er_requests request, LATERAL (
    SELECT array_agg(DISTINCT old_id) FILTER (WHERE old_id IS NOT NULL) AS global_ids,
           jsonb_agg(identity || jsonb_build_object('global_id', old_id) ORDER BY source_name, source_key) AS records_before,
           jsonb_agg(identity || jsonb_build_object('cluster', group_no) ORDER BY source_name, source_key) AS records_after
    FROM er_request_members member,
         LATERAL (SELECT source_name, source_key, jsonb_build_object('source_name', source_name, 'source_key', source_key) AS identity
                  FROM er_records WHERE er_no = member.record_no LIMIT 1) record
    WHERE member.request_id = request.request_id) members;
  COMMENT ON VIEW requests IS 'changes of IDs that wait for a steward, and those that did';

  CREATE OR REPLACE VIEW reviews AS
  SELECT review_id, xref_a.global_id AS global_id_a, xref_b.global_id AS global_id_b, a.source_name AS source_a,
         a.source_key AS key_a, b.source_name AS source_b, b.source_key AS key_b, review.rule, review.score,
         review.explanation, review.batch_id
  FROM er_reviews review
  JOIN (SELECT er_no, source_name, source_key FROM er_records) a ON a.er_no = record_a
  JOIN (SELECT er_no, source_name, source_key FROM er_records) b ON b.er_no = record_b
  LEFT JOIN xref xref_a ON (xref_a.source_name, xref_a.source_key) = (a.source_name, a.source_key)
  LEFT JOIN xref xref_b ON (xref_b.source_name, xref_b.source_key) = (b.source_name, b.source_key);
  COMMENT ON VIEW reviews IS 'doubtful links: the best for each pair of clusters';

  CREATE OR REPLACE VIEW decisions AS
  SELECT decision_id, kind,
         (SELECT jsonb_agg(jsonb_build_object('source_name', r.source_name, 'source_key', r.source_key) ||
                           CASE member.group_no WHEN -2 THEN '{"state": "deleted"}' WHEN -1 THEN '{"state": "withheld"}'
                                                ELSE jsonb_build_object('cluster', member.group_no + 1) END
                           ORDER BY r.source_name, r.source_key)
          FROM (SELECT m.record_no, m.group_no FROM er_decision_members m WHERE m.decision_id = decision.decision_id
                UNION ALL SELECT pin.record_no, 0) member
          JOIN er_records r ON r.er_no = member.record_no) AS records,
         pin.attribute, pin.value, comment, decided_by, decided_at, decision.batch_id
  FROM er_decisions decision LEFT JOIN er_overrides pin USING (decision_id);
  COMMENT ON VIEW decisions IS 'stewards'' decisions and direct deletes that are in force';
END $$;

CREATE PROCEDURE er_internal.create_problem_views() LANGUAGE plpgsql AS $$
DECLARE
  problems text := $query$
    SELECT source_name, source_key, nullif(dataset, '') AS dataset, rule, message, jsonb_object(given) AS source_row,
           coalesce(root_source, source_name) AS root_source,
           CASE WHEN root_source IS NULL THEN source_key ELSE root_key END AS root_key,
           nullif(coalesce(root_dataset, dataset), '') AS root_dataset, coalesce(root_rule, rule) AS root_rule, batch_id $query$;
  of_golden text := (
    SELECT string_agg(format(' UNION ALL SELECT NULL, NULL, %L, rule, message, NULL, NULL, NULL, NULL, rule, batch_id, global_id FROM %I',
                             nullif(dataset, ''), er_internal.table_of('er_warnings', dataset)), '')
    FROM unnest(er_internal.all_datasets()) dataset);
BEGIN
  EXECUTE format('CREATE OR REPLACE VIEW rejects AS %s FROM er_rejects', problems);
  COMMENT ON VIEW rejects IS 'the rows that are kept out, and why';
  EXECUTE format('CREATE OR REPLACE VIEW violations AS %s, NULL::bigint AS global_id FROM er_violations %s', problems, of_golden);
  COMMENT ON VIEW violations IS 'the rows that were let in with a warning';
END $$;

-- In the stored order of the columns, so that a new attribute only adds to the view.
CREATE PROCEDURE er_internal.create_records_view(dataset text) LANGUAGE plpgsql AS $$
DECLARE
  stored text := er_internal.table_of('er_records', dataset);
  state text := CASE WHEN dataset <> '' THEN $case$
      CASE r.er_state WHEN 'a' THEN 'active' WHEN 'w' THEN 'withheld' ELSE 'deleted' END $case$
    ELSE $case$
      CASE WHEN r.er_state = 'w' THEN 'withheld'
           WHEN r.er_state = 'a' THEN
             CASE WHEN r.er_no IN (SELECT record_no FROM er_decision_members WHERE group_no = -1) THEN 'withheld' ELSE 'active' END
           WHEN partial.record_no IS NOT NULL THEN 'partial'
           ELSE 'deleted' END $case$ END;
  -- A join, since subqueries on each record would be costed so high that every query paid for JIT.
  partial text := CASE dataset WHEN '' THEN $join$
    LEFT JOIN (SELECT record_no FROM er_former_members former
               WHERE EXISTS (SELECT FROM xref WHERE xref.global_id = former.global_id
                             UNION ALL SELECT FROM er_heirs WHERE er_heirs.global_id = former.global_id)) partial
      ON partial.record_no = r.er_no $join$ END;
  list text := (
    SELECT string_agg(CASE column_name WHEN 'er_state' THEN state || ' AS record_state' ELSE 'r.' || quote_ident(column_name) END,
                      ', ' ORDER BY column_no)
    FROM er_internal.columns_of(stored)
    WHERE column_name NOT IN ('er_no', 'er_sequence', 'er_updated', 'er_raw', 'er_confidence')
      AND (column_name <> 'er_parent' OR dataset <> ''));
BEGIN
  EXECUTE format('CREATE OR REPLACE VIEW %I AS SELECT %s FROM %I r %s', er_internal.table_of('records', dataset), list, stored, partial);
END $$;

CREATE PROCEDURE er_internal.create_lineage_view(dataset text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('
    CREATE VIEW %I AS
    SELECT lineage.global_id, origin.attribute, r.source_name, r.source_key, origin.rule
    FROM %I lineage CROSS JOIN unnest(lineage.records, lineage.origins) value (record_no, origin_no)
    JOIN er_origins origin ON origin.origin_no = value.origin_no AND origin.attribute IS NOT NULL
    LEFT JOIN %I r ON r.er_no = value.record_no',
    er_internal.table_of('lineage', dataset), er_internal.table_of('er_lineage', dataset),
    er_internal.table_of('er_records', dataset));
END $$;

-- Makes again all that depends on a dataset's columns.
CREATE PROCEDURE er_internal.follow_columns(dataset text) LANGUAGE plpgsql AS $$
BEGIN
  CALL er_internal.create_records_view(dataset);
  CALL er_internal.keep_replicable(er_internal.table_of('golden', dataset));
  CALL er_internal.create_as_of_functions(er_internal.table_of('golden', dataset));
  IF dataset = '' THEN
    CALL er_internal.create_compare_function();
  END IF;
END $$;
