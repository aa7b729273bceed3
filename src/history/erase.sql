CREATE PROCEDURE er.erase(entity text, global_id bigint) LANGUAGE c AS 'MODULE_PATHNAME', 'er_erase';
COMMENT ON PROCEDURE er.erase(text, bigint) IS 'removes a person from everything, history included, for good';

CREATE PROCEDURE er.erase(entity text, source text, key text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_erase_key';
COMMENT ON PROCEDURE er.erase(text, text, text) IS 'the same for a person whose rows never got an ID';

CREATE FUNCTION er_internal.erased_key_hash(salt text, source text, key text) RETURNS bytea IMMUTABLE STRICT
LANGUAGE c AS 'MODULE_PATHNAME', 'er_erased_key_hash';

CREATE PROCEDURE er_internal.check_erasable(id bigint) LANGUAGE plpgsql AS $$
DECLARE
  live bigint[] := ARRAY(SELECT er_internal.resolve(current_schema, id));
BEGIN
  IF live NOT IN ('{}', ARRAY[id]) THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('ID %s is retired, and its records live on', id),
      HINT = format('Erase the ID that the person has now: %s.', array_to_string(live, ' or '));
  ELSIF live = '{}' AND NOT EXISTS (SELECT FROM er_internal.records_of_person(id)) THEN
    RAISE undefined_object USING MESSAGE = format('entity "%s" has no record of ID %s', current_schema, id),
      HINT = 'It was never issued, or has been erased already.';
  END IF;
END $$;

CREATE PROCEDURE er_internal.check_key_is_erasable(source text, key text) LANGUAGE plpgsql AS $$
DECLARE
  named text := format('key "%s" of source "%s"', key, source);
  id bigint := coalesce(
    (SELECT global_id FROM xref WHERE (source_name, source_key) = (source, key)),
    (SELECT global_id FROM er_past_xref WHERE (source_name, source_key) = (source, key) AND global_id IS NOT NULL ORDER BY er_until DESC LIMIT 1),
    (SELECT global_id FROM er_former_members JOIN er_records ON er_no = record_no WHERE (source_name, source_key) = (source, key)));
BEGIN
  IF id IS NOT NULL THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('%s has or had ID %s', named, id),
      HINT = 'Erase that ID, so that the person''s other records go too.';
  ELSIF EXISTS (SELECT FROM er_records WHERE (source_name, source_key) = (source, key) AND er_state = 'a')
     OR EXISTS (SELECT FROM xref WHERE (source_name, source_key) = (source, key)) THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('%s waits for its ID', named),
      HINT = 'Finish the run, or settle its request. Then erase that ID.';
  ELSIF NOT EXISTS (SELECT FROM (SELECT source_name, source_key FROM er_records
                                 UNION ALL SELECT source_name, source_key FROM er_past_records
                                 UNION ALL SELECT source_name, er_internal.person_key(dataset, source_key, given) FROM er_rejects
                                 UNION ALL SELECT source_name, er_internal.person_key(dataset, source_key, given) FROM er_past_rejects) kept
                    WHERE (source_name, source_key) = (source, key)) THEN
    RAISE undefined_object USING MESSAGE = format('entity "%s" has no row of %s', current_schema, named),
      HINT = 'Write both as the view "rejects" does. It may have been erased already.';
  END IF;
END $$;

-- The key of the record that a listed row is of, or belongs to.
CREATE FUNCTION er_internal.person_key(dataset text, source_key text, given text[]) RETURNS text IMMUTABLE LANGUAGE sql AS $$
  SELECT CASE dataset WHEN '' THEN source_key ELSE jsonb_object(given) ->> 'er_parent' END
$$;

-- The records outside xref whose last ID was this one, or one that ended up in it. A record that has since gone to
-- another cluster is someone else's. The tables may lack statistics, so windows and a map stand in for the joins that
-- could then be planned as nested loops.
CREATE FUNCTION er_internal.records_of_person(id bigint) RETURNS TABLE (source_name text, source_key text)
STABLE LANGUAGE sql AS $$
  WITH RECURSIVE held AS (
    SELECT source_name, source_key, held.global_id, xref.global_id AS id_now,
           CASE WHEN xref.source_key IS NULL AND source_key IS NOT NULL THEN
             first_value(held.global_id) OVER (PARTITION BY source_name, source_key ORDER BY er_until DESC) END AS id_on_leaving,
           er_until > 0 AND er_until = max(er_until) OVER (PARTITION BY held.global_id) AS is_last_member
    FROM (SELECT source_name, source_key, global_id, er_until FROM er_past_xref WHERE global_id IS NOT NULL
          UNION ALL  -- for those whose history is pruned
          SELECT r.source_name, r.source_key, former.global_id, 0 FROM er_former_members former JOIN er_records r ON r.er_no = former.record_no) held
    LEFT JOIN xref USING (source_name, source_key)),
  retired AS (
    SELECT global_id, array_agg(DISTINCT id_on_leaving) FILTER (WHERE id_on_leaving <> global_id) AS heirs
    FROM held WHERE is_last_member GROUP BY global_id HAVING count(id_now) = 0 AND bool_or(id_on_leaving <> global_id)),
  by_heir AS (
    SELECT jsonb_object_agg(heir, ids) AS map
    FROM (SELECT heir, array_agg(global_id)::text AS ids FROM retired, unnest(heirs) heir
          -- An ordered range takes the index even where one ID has most of the rows.
          WHERE (SELECT global_id FROM xref WHERE global_id BETWEEN retired.global_id AND retired.global_id ORDER BY 1 LIMIT 1) IS NULL
          GROUP BY heir) one),
  ids AS (SELECT id UNION SELECT unnest(((SELECT map FROM by_heir) ->> ids.id::text)::bigint[]) FROM ids)
  SELECT DISTINCT source_name, source_key FROM held WHERE id_on_leaving IN (SELECT ids.id FROM ids)
$$;

-- Published rows from the time in which any of the records was a member, of whatever cluster. Returns those IDs.
CREATE FUNCTION er_internal.purge_published(sources text[], keys text[]) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
  memberships text := 'SELECT global_id, batch_id, er_until FROM er_past_xref
                       WHERE (source_name, source_key) IN (SELECT * FROM unnest($1, $2)) AND global_id IS NOT NULL';
  versions text;
  ids bigint[];
BEGIN
  FOR versions IN SELECT history FROM er_internal.own_relations() WHERE erasure = 'by_membership' LOOP
    EXECUTE format('WITH member AS MATERIALIZED (%s) DELETE FROM %I past USING member
                    WHERE past.global_id = member.global_id AND past.batch_id < member.er_until AND past.er_until > member.batch_id',
                   memberships, versions) USING sources, keys;
  END LOOP;
  -- When each ID last had a member must stay known, or it would resolve to records that had left it before.
  WITH removed AS (
    DELETE FROM er_past_xref WHERE (source_name, source_key) IN (SELECT * FROM unnest(sources, keys)) RETURNING global_id, er_until),
  noted AS (
    INSERT INTO er_past_xref (global_id, er_until)
    SELECT global_id, max(er_until) FROM removed WHERE global_id IS NOT NULL GROUP BY global_id RETURNING global_id)
  SELECT ARRAY(TABLE noted) INTO ids;
  RETURN ids;
END $$;

-- What matching and stewards have stored about the records.
CREATE PROCEDURE er_internal.purge_identity(records integer[]) LANGUAGE plpgsql AS $$
DECLARE
  touched bigint[];
  emptied bigint[];
  versioned text;
  record_column text;
BEGIN
  SELECT array_agg(decision_id), array_agg(decision_id) FILTER (WHERE is_all_theirs) INTO touched, emptied
  FROM (SELECT decision_id, bool_and(record_no = ANY (records)) AS is_all_theirs
        FROM (SELECT decision_id, record_no FROM er_decision_members UNION ALL SELECT decision_id, record_no FROM er_past_decision_members
              UNION ALL SELECT decision_id, record_no FROM er_overrides UNION ALL SELECT decision_id, record_no FROM er_past_overrides) member
        GROUP BY decision_id HAVING bool_or(record_no = ANY (records))) decision;
  UPDATE batches SET comment = NULL
  WHERE batch_id IN (SELECT batch_id FROM er_decisions WHERE decision_id = ANY (touched)
                     UNION SELECT batch_id FROM er_past_decisions WHERE decision_id = ANY (touched));
  CALL er_internal.on_all_versions('er_decisions', 'UPDATE %I SET comment = NULL WHERE decision_id = ANY ($1)', touched);
  CALL er_internal.on_all_versions('er_decisions', 'DELETE FROM %I WHERE decision_id = ANY ($1)', emptied);
  emptied := ARRAY(SELECT request_id FROM (SELECT request_id, record_no FROM er_request_members
                                           UNION ALL SELECT request_id, record_no FROM er_past_request_members) member
                   GROUP BY request_id HAVING bool_and(record_no = ANY (records)));
  CALL er_internal.on_all_versions('er_requests', 'DELETE FROM %I WHERE request_id = ANY ($1)', emptied);
  CALL er_internal.on_all_versions('er_request_members', 'DELETE FROM %I WHERE request_id = ANY ($1)', emptied);

  -- With = ANY, the planner would take memory for each of the records.
  FOR versioned, record_column IN SELECT name, unnest(record_columns) FROM er_internal.own_relations() WHERE erasure = 'by_record' LOOP
    CALL er_internal.on_all_versions(versioned, format('DELETE FROM %%I WHERE %I IN (SELECT unnest($1))', record_column), records);
  END LOOP;
END $$;

-- The records of one dataset, with their rejects and violations. Returns a row for each version that it removed.
CREATE FUNCTION er_internal.purge_records(dataset text, sources text[], keys text[]) RETURNS TABLE (source text, record_no integer)
LANGUAGE plpgsql AS $$
DECLARE
  records text := er_internal.table_of('er_records', dataset);
  is_theirs text := format('(r.source_name, r.%I) IN (SELECT * FROM unnest($1, $2))', CASE dataset WHEN '' THEN 'source_key' ELSE 'er_parent' END);
  stored text;
  notes text;
BEGIN
  -- A child row may have passed to someone else. A rollback to before that must take it out, as if it had been inserted then.
  IF dataset <> '' THEN
    EXECUTE format('INSERT INTO %1$I (er_no, er_until) SELECT er_no, er_until FROM %1$I r WHERE %2$s',
                   er_internal.history_of(records), is_theirs) USING sources, keys;
  END IF;
  FOR stored IN SELECT unnest(ARRAY[name, history]) FROM er_internal.own_relations() WHERE erasure = 'by_listed_key' LOOP
    EXECUTE format($delete$
      DELETE FROM %I WHERE dataset = $1 AND (source_name, er_internal.person_key(dataset, source_key, given))
                                            IN (SELECT * FROM unnest($2, $3)) $delete$, stored) USING dataset, sources, keys;
    -- Other people's rows may have been kept out because of this person's.
    EXECUTE format('UPDATE %I SET root_key = NULL WHERE root_dataset = $1 AND (root_source, root_key) IN (SELECT * FROM unnest($2, $3))',
                   stored) USING dataset, sources, keys;
  END LOOP;
  FOREACH stored IN ARRAY ARRAY[records, er_internal.history_of(records)] LOOP
    -- The history of those lists notes each insert by its key.
    FOR notes IN SELECT history FROM er_internal.own_relations() WHERE erasure = 'by_listed_key' LOOP
      EXECUTE format('DELETE FROM %I WHERE batch_id IS NULL AND dataset = $3
                        AND (source_name, source_key) IN (SELECT r.source_name, r.source_key FROM %I r WHERE %s)',
                     notes, stored, is_theirs) USING sources, keys, dataset;
    END LOOP;
    -- An error may quote a value.
    EXECUTE format($update$
      WITH field AS MATERIALIZED (
        SELECT DISTINCT field.value FROM (SELECT to_jsonb(r.*) FROM %I r WHERE %s) theirs (version), jsonb_each_text(version) field
        WHERE field.key = 'source_key' OR field.key <> ALL ($3))
      UPDATE batches SET error = 'erased' WHERE error IS NOT NULL AND EXISTS (SELECT FROM field WHERE strpos(error, value) > 0)
      $update$, stored, is_theirs) USING sources, keys, er_internal.reserved_names();
    RETURN QUERY EXECUTE format('DELETE FROM %I r WHERE %s RETURNING r.source_name, r.er_no', stored, is_theirs) USING sources, keys;
  END LOOP;
END $$;

-- After the records have left the published tables. Returns the records and child rows that it removed.
CREATE FUNCTION er_internal.purge_person(sources text[], keys text[], batch bigint)
RETURNS TABLE (source text, dataset_name text, record_no integer) LANGUAGE plpgsql AS $$
DECLARE
  ids bigint[];
  numbers integer[];
  records integer[] := ARRAY[]::integer[];
BEGIN
  INSERT INTO er_erased_keys SELECT er_internal.erased_key_hash(salt, s, k) FROM er_entity, unnest(sources, keys) person (s, k)
  ON CONFLICT DO NOTHING;
  ids := er_internal.purge_published(sources, keys);
  INSERT INTO er_erasures VALUES (batch, ids);

  FOREACH dataset_name IN ARRAY er_internal.all_datasets() LOOP
    FOR source, numbers IN SELECT purged.source, array_agg(purged.record_no)
                           FROM (SELECT DISTINCT * FROM er_internal.purge_records(dataset_name, sources, keys)) purged GROUP BY 1 LOOP
      RETURN QUERY SELECT source, dataset_name, unnest(numbers);
      IF dataset_name = '' THEN
        records := records || numbers;
      END IF;
    END LOOP;
  END LOOP;
  CALL er_internal.purge_identity(records);
  UPDATE batches SET error = 'erased' WHERE EXISTS (SELECT FROM unnest(keys) key WHERE strpos(error, format('"%s"', key)) > 0);
  -- A common key may be the person's, unless a merge has just counted it without them. The next whole merge names it again.
  UPDATE er_past_common_keys SET value = NULL WHERE value IS NOT NULL;
  UPDATE er_common_keys SET value = NULL WHERE NOT EXISTS (SELECT FROM er_applied WHERE subject = 'merge');
  UPDATE batches SET comment = NULL
  WHERE comment IS NOT NULL AND batch_id IN (SELECT batch_id FROM er_change_log WHERE global_ids && ids);
END $$;
