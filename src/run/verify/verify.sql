CREATE FUNCTION er.verify(entity text) RETURNS TABLE (problem text, relation text, key text)
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'er_read_as_steward';
COMMENT ON FUNCTION er.verify IS 'a row for each broken invariant of the entity, so none when all is well';

CREATE FUNCTION er_internal.damaged_tables(entity text) RETURNS TABLE (problem text, relation text, key text)
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'er_damaged_tables';

CREATE FUNCTION er_internal.differences_from_rebuild(entity text) RETURNS TABLE (change text, relation text, key text)
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'er_differences_from_rebuild';

-- What ALTER TABLE and DROP can do that reading each table alone does not show.
CREATE FUNCTION er_internal.altered_relations() RETURNS TABLE (problem text, relation text, key text) STABLE LANGUAGE sql AS $$
  SELECT 'a lost view', name, '' FROM er_internal.own_relations() WHERE role = 'view' AND er_internal.relation_of(name) IS NULL
  UNION ALL
  SELECT 'a table that inherits from it', parent, inhrelid::regclass::text
  FROM er_internal.own_relations() own, unnest(array_remove(ARRAY[own.name, own.history], NULL)) tables (parent)
  JOIN pg_inherits ON inhparent = er_internal.relation_of(parent)
  UNION ALL
  SELECT DISTINCT 'an attribute that is missing, or has another type', holder, attname::text
  FROM unnest(er_internal.all_datasets()) dataset, unnest('{er_records, er_past_records}'::text[]) records,
       unnest('{er_records, er_past_records, golden, er_past_golden}'::text[]) stem, er_internal.table_of(stem, dataset) holder, pg_attribute wanted
  WHERE attrelid = er_internal.relation_of(er_internal.table_of(records, dataset)) AND attnum > 0 AND NOT attisdropped
    AND attname <> ALL (er_internal.reserved_names())
    AND NOT EXISTS (SELECT FROM pg_attribute WHERE (attrelid, attname, atttypid) = (er_internal.relation_of(holder), wanted.attname, wanted.atttypid))
$$;

CREATE FUNCTION er_internal.verify(entity text) RETURNS TABLE (problem text, relation text, key text) STABLE LANGUAGE plpgsql AS $$
DECLARE
  test record;
  has_orphans boolean := false;
BEGIN
  RETURN QUERY SELECT 'a reapply is unfinished', 'batches', batch_id::text FROM batches WHERE status = 'running';
  IF FOUND THEN
    RETURN;
  END IF;
  -- Nothing else can be worked out from such tables.
  RETURN QUERY SELECT * FROM er_internal.damaged_tables(entity) UNION ALL SELECT * FROM er_internal.altered_relations();
  IF FOUND THEN
    RETURN;
  END IF;
  RETURN QUERY
  WITH facts AS MATERIALIZED (SELECT * FROM er_internal.table_facts())
  SELECT 'a batch that the log has lost', 'batches', lost::text FROM er_internal.lost_batches() lost
  UNION ALL
  SELECT 'a row of a batch that never was', name, batch::text FROM facts WHERE batch > (SELECT er_internal.last_batch())
  UNION ALL
  SELECT 'a wrong first batch or last record', 'er_tables', name FROM facts WHERE is_misstated;
  IF FOUND THEN
    RETURN;
  END IF;

  -- Work that a step has left for the next is no fault.
  RETURN QUERY
  WITH waiting AS MATERIALIZED (SELECT list, unnest(items) AS item FROM er_backlog)
  SELECT CASE WHEN x.source_key IS NULL THEN 'a record without an ID' ELSE 'an ID for a record that is not active' END,
         'xref', er.key(source_name, source_key)
  FROM (SELECT er_no, source_name, source_key, er_state = 'a' AND er_no NOT IN (SELECT record_no FROM er_decision_members WHERE group_no < 0) AS is_active
        FROM er_records) r
  FULL JOIN xref x USING (source_name, source_key)
  WHERE coalesce(r.is_active, false) <> (x.source_key IS NOT NULL)
    AND NOT EXISTS (SELECT FROM waiting WHERE list = 'to_match' AND item = r.er_no)
  UNION ALL
  SELECT 'a record that waits without a request', 'xref', er.key(source_name, source_key)
  FROM xref JOIN (SELECT er_no, source_name, source_key FROM er_records) r USING (source_name, source_key)
  WHERE xref.global_id IS NULL AND NOT EXISTS (SELECT FROM er_pending_records WHERE record_no = r.er_no)
  UNION ALL
  SELECT CASE WHEN g.global_id IS NULL THEN 'an ID without a golden row' ELSE 'a golden row without a record' END, 'golden', id::text
  FROM (SELECT DISTINCT global_id FROM xref WHERE global_id IS NOT NULL) x
  FULL JOIN (SELECT global_id FROM golden) g ON g.global_id = x.global_id, coalesce(x.global_id, g.global_id) id
  WHERE (x.global_id IS NULL OR g.global_id IS NULL) AND NOT EXISTS (SELECT FROM waiting WHERE list = 'ids_to_publish' AND item = id)
    AND NOT EXISTS (SELECT FROM waiting JOIN (SELECT er_no, source_name, source_key FROM er_records) r ON r.er_no = item
                    JOIN xref member USING (source_name, source_key) WHERE list = 'to_match' AND member.global_id = id)
  UNION ALL
  SELECT 'an ID that would be issued again', sequence, highest::text FROM er_internal.lagging_sequences();

  FOR relation IN SELECT er_internal.table_of('golden', dataset) FROM er_datasets LOOP
    RETURN QUERY EXECUTE format('SELECT DISTINCT ''a child row without a golden row'', %1$L, child.global_id::text FROM %1$I child
                                 WHERE NOT EXISTS (SELECT FROM golden WHERE golden.global_id = child.global_id)', relation);
  END LOOP;

  FOR test IN SELECT * FROM er_internal.orphan_tests() LOOP
    RETURN QUERY EXECUTE format('SELECT DISTINCT ''a row whose record is missing'', %1$L, %2$I::text FROM %1$I orphan WHERE %3$s',
                                test.name, test.column_name, test.condition);
    has_orphans := has_orphans OR FOUND;
  END LOOP;
  IF NOT has_orphans THEN
    RETURN QUERY SELECT * FROM er_internal.differences_from_rebuild(entity);
  END IF;
END $$;
