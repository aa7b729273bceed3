CREATE FUNCTION er.explain(entity text, global_id bigint)
RETURNS TABLE (kind text, source_name text, source_key text, other_source text, other_key text, attribute text, value text,
               rule text, score float8, detail text)
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'er_read_as_steward';
COMMENT ON FUNCTION er.explain IS 'a cluster''s members, the links that hold them together, and the origin of each value';

-- Fails unless the ID is live.
CREATE FUNCTION er_internal.links_of(entity text, global_id bigint)
RETURNS TABLE (source_name text, source_key text, other_source text, other_key text, rule text, score float8, detail text,
               decision_id bigint)
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'er_links_of';

CREATE FUNCTION er_internal.explain(entity text, id bigint)
RETURNS TABLE (kind text, source_name text, source_key text, other_source text, other_key text, attribute text, value text,
               rule text, score float8, detail text)
STABLE LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
  RETURN QUERY
  SELECT 'member', x.source_name, x.source_key, NULL, NULL, NULL, NULL, NULL, NULL::float8,
         jsonb_strip_nulls(to_jsonb(r.*) - er_internal.reserved_names())::text
  FROM xref x JOIN er_records r ON (r.source_name, r.source_key) = (x.source_name, x.source_key)
  WHERE x.global_id = id ORDER BY 2, 3;

  RETURN QUERY
  SELECT 'link', link.source_name, link.source_key, link.other_source, link.other_key, NULL, NULL,
         coalesce(link.rule, format('decision %s (%s)', d.decision_id, d.kind)), link.score, coalesce(link.detail, d.comment)
  FROM er_internal.links_of(entity, id) WITH ORDINALITY link LEFT JOIN er_decisions d USING (decision_id)
  ORDER BY link.ordinality;

  RETURN QUERY
  SELECT 'value', l.source_name, l.source_key, NULL, NULL, l.attribute, (SELECT to_jsonb(g.*) FROM golden g WHERE g.global_id = id) ->> l.attribute,
         l.rule, NULL::float8, NULL
  FROM lineage l WHERE l.global_id = id ORDER BY array_position((SELECT er_internal.attributes_of('')), l.attribute);
END $$;
