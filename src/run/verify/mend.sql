-- How an entity's tables can contradict each other after hand edits, and how a rebuild mends that. Such edits are in no
-- history, and so neither is their mending.

-- The sequences that would issue a number that is, or was, in use.
CREATE FUNCTION er_internal.lagging_sequences() RETURNS TABLE (sequence text, highest bigint) STABLE LANGUAGE plpgsql AS $$
DECLARE
  own record;
BEGIN
  FOR own IN SELECT * FROM er_internal.own_relations() r WHERE r.sequence IS NOT NULL LOOP
    RETURN QUERY EXECUTE format(
      'SELECT %1$L, highest FROM %1$I, greatest((SELECT max(%2$I) FROM %3$I), (SELECT max(%2$I) FROM %4$I)) highest
       WHERE highest > last_value - (NOT is_called)::integer', own.sequence, own.numbered_column, own.name, own.history);
  END LOOP;
END $$;

CREATE PROCEDURE er_internal.advance_sequences() LANGUAGE sql AS $$
  SELECT setval(quote_ident(sequence), highest) FROM er_internal.lagging_sequences()
$$;

-- For each versioned table, what its rows and its history show: the first batch that wrote to it, the last that stamped a
-- row, and the highest record number; and whether er_tables says otherwise.
CREATE FUNCTION er_internal.table_facts()
RETURNS TABLE (name text, first_batch bigint, batch bigint, record_no integer, is_misstated boolean) STABLE LANGUAGE plpgsql AS $$
DECLARE
  own record;
BEGIN
  FOR own IN SELECT * FROM er_internal.own_relations() WHERE history IS NOT NULL LOOP
    RETURN QUERY EXECUTE format($query$
      SELECT %1$L, first_batch, last_batch, record_no,
             state.name IS NULL OR coalesce(first_batch < filled_in OR first_batch > 0 AND filled_in = 0 OR record_no > last_record_no, false)
      FROM (SELECT min(batch_id), max(batch_id), max(record_no)
            FROM (SELECT batch_id, %3$s AS record_no FROM %1$I UNION ALL SELECT batch_id, %3$s FROM %2$I) versions) facts (first_batch, last_batch, record_no)
      LEFT JOIN er_tables state ON state.name = %1$L $query$,
      own.name, own.history, CASE WHEN 'er_no' = ANY (own.columns) THEN 'er_no' ELSE '0' END);
  END LOOP;
END $$;

-- The batches that the logs know of, in one way or another.
CREATE FUNCTION er_internal.known_batches() RETURNS SETOF bigint STABLE LANGUAGE sql AS $$
  SELECT unnest(ARRAY[batch_id, parent_batch]) FROM batches UNION SELECT batch_id FROM batch_steps
  UNION SELECT batch_id FROM er_change_log UNION SELECT filled_in FROM er_tables UNION SELECT er_until FROM er_past_records
$$;

CREATE FUNCTION er_internal.last_batch() RETURNS bigint STABLE LANGUAGE sql AS $$
  SELECT max(known) FROM er_internal.known_batches() known
$$;

CREATE FUNCTION er_internal.lost_batches() RETURNS SETOF bigint STABLE LANGUAGE sql AS $$
  SELECT known FROM er_internal.known_batches() known WHERE known > 0 EXCEPT SELECT batch_id FROM batches ORDER BY 1
$$;

-- The batch that last wrote a record's row of xref.
CREATE FUNCTION er_internal.last_writes_to_xref() RETURNS TABLE (er_no integer, source_name text, source_key text, batch_id bigint)
STABLE LANGUAGE sql AS $$
  SELECT er_no, source_name, source_key, greatest(past.er_until, xref.batch_id, (SELECT filled_in FROM er_tables WHERE name = 'xref'))
  FROM er_records LEFT JOIN xref USING (source_name, source_key)
  LEFT JOIN (SELECT source_name, source_key, max(er_until) AS er_until FROM er_past_xref GROUP BY 1, 2) past USING (source_name, source_key)
$$;

-- The columns that name a record, a decision or a request, each with the condition under which row `orphan` names one that is missing.
CREATE FUNCTION er_internal.orphan_tests() RETURNS TABLE (name text, column_name text, condition text) STABLE LANGUAGE sql AS $$
  SELECT name, column_name, format('NOT EXISTS (SELECT FROM er_records WHERE er_no = orphan.%I)', column_name)
  FROM er_internal.own_relations(), unnest(record_columns) column_name WHERE erasure = 'by_record'
  UNION ALL
  SELECT unnest('{er_decision_members, er_overrides}'::text[]), 'decision_id',
         'NOT EXISTS (SELECT FROM er_decisions WHERE decision_id = orphan.decision_id)'
  UNION ALL
  SELECT 'er_request_members', 'request_id', 'NOT EXISTS (SELECT FROM er_requests WHERE request_id = orphan.request_id)'
  UNION ALL
  SELECT unnest('{er_requests, er_pending_records}'::text[]), 'request_id',
         'NOT EXISTS (SELECT FROM er_request_members WHERE request_id = orphan.request_id)'
$$;

-- Comes before a rebuild, which then finds whatever else is wrong. Returns the records whose rows xref has lost.
CREATE FUNCTION er_internal.mend(has_lost_rows boolean) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
  last_batch bigint := er_internal.last_batch();
  versioned text;
  is_orphan text;
BEGIN
  FOR versioned, is_orphan IN SELECT name, condition FROM er_internal.orphan_tests() LOOP
    EXECUTE format('DELETE FROM %I orphan WHERE %s', versioned, is_orphan);
  END LOOP;

  INSERT INTO batches (batch_id, kind, status, parent_batch, changed)
  SELECT batch, 'lost', 'finished', parent, true
  FROM (SELECT known, lag(known, 1, 0::bigint) OVER (ORDER BY known) FROM er_internal.known_batches() known
        WHERE known NOT IN (SELECT batch_id FROM batches WHERE status <> 'finished')) chain (batch, parent)
  WHERE batch IN (SELECT er_internal.lost_batches());

  FOR versioned IN SELECT name FROM er_internal.own_relations() WHERE history IS NOT NULL LOOP
    EXECUTE format('UPDATE %I SET batch_id = $1 WHERE batch_id BETWEEN 1 AND $1 IS NOT TRUE', versioned) USING last_batch;
  END LOOP;
  INSERT INTO er_tables AS state
  SELECT name, coalesce(first_batch, 0), coalesce(record_no, 0) FROM er_internal.table_facts() WHERE is_misstated
  ON CONFLICT (name) DO UPDATE SET filled_in = least(nullif(state.filled_in, 0), excluded.filled_in),
                                   last_record_no = greatest(state.last_record_no, excluded.last_record_no);
  IF has_lost_rows THEN
    DELETE FROM er_fingerprints;
    DELETE FROM er_key_index;
    UPDATE er_applied SET stamp = 'outdated';
  END IF;

  -- The lineage of a published value tells which ID its record had then, and a pending request does too.
  IF (SELECT filled_in > 0 FROM er_tables WHERE name = 'xref') THEN
    INSERT INTO xref (source_name, source_key, global_id, batch_id)
    SELECT DISTINCT ON (er_no) source_name, source_key, witness.global_id, written.batch_id
    FROM (SELECT unnest(records), global_id, batch_id FROM er_lineage
          UNION ALL
          SELECT record_no, coalesce(old_id, 0), er_requests.batch_id FROM er_requests JOIN er_request_members USING (request_id)
          WHERE status = 'pending') witness (er_no, global_id, batch_id)
    JOIN er_internal.last_writes_to_xref() written USING (er_no) LEFT JOIN xref USING (source_name, source_key)
    WHERE witness.batch_id >= written.batch_id AND witness.global_id > 0 AND xref.global_id IS DISTINCT FROM witness.global_id
    ORDER BY er_no, witness.batch_id DESC, witness.global_id
    ON CONFLICT (source_name, source_key) DO UPDATE SET global_id = excluded.global_id;
  END IF;
  CALL er_internal.advance_sequences();

  RETURN ARRAY(
    SELECT er_no FROM (SELECT er_no, source_name, source_key FROM er_records WHERE er_state = 'a') r
    WHERE NOT EXISTS (SELECT FROM xref WHERE (xref.source_name, xref.source_key) = (r.source_name, r.source_key))
    EXCEPT SELECT unnest(items) FROM er_backlog WHERE list = 'to_match'
    EXCEPT SELECT record_no FROM er_decision_members WHERE group_no < 0);
END $$;

-- After the rebuild has put these records back into xref: they have been there all along, and no rollback takes them out.
CREATE PROCEDURE er_internal.backdate_xref(records bigint[], batch bigint) LANGUAGE sql AS $$
  WITH inserted AS (
    DELETE FROM er_past_xref past USING er_records r
    WHERE past.er_until = $2 AND past.batch_id IS NULL AND (past.source_name, past.source_key) = (r.source_name, r.source_key)
      AND r.er_no IN (SELECT unnest($1)) RETURNING past.source_name, past.source_key)
  UPDATE xref SET batch_id = NULL WHERE (source_name, source_key) IN (TABLE inserted);
  UPDATE xref SET batch_id = written.batch_id FROM er_internal.last_writes_to_xref() written
  WHERE xref.batch_id IS NULL AND (xref.source_name, xref.source_key) = (written.source_name, written.source_key);
$$;

-- The rows of xref that no record stands behind.
CREATE FUNCTION er_internal.stray_members() RETURNS TABLE (source_name text, source_key text, global_id bigint) STABLE LANGUAGE sql AS $$
  SELECT source_name, source_key, global_id FROM xref
  WHERE NOT EXISTS (SELECT FROM er_records r WHERE (r.source_name, r.source_key) = (xref.source_name, xref.source_key))
$$;

-- The IDs that have published rows, but no member.
CREATE FUNCTION er_internal.stray_ids() RETURNS SETOF bigint STABLE LANGUAGE plpgsql AS $$
DECLARE
  published text;
BEGIN
  FOR published IN SELECT name FROM er_internal.own_relations() WHERE erasure = 'by_membership' LOOP
    RETURN QUERY EXECUTE format('SELECT global_id FROM %I stray WHERE NOT EXISTS (SELECT FROM xref WHERE xref.global_id = stray.global_id)', published);
  END LOOP;
END $$;
