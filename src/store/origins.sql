-- Numbers are never used again, since old versions of the lineage hold them.
CREATE FUNCTION er_internal.origin_number(dataset text, attribute text, rule text) RETURNS smallint LANGUAGE sql AS $$
  LOCK er_origins IN EXCLUSIVE MODE;  -- against the other workers of a reapply
  INSERT INTO er_origins SELECT coalesce(max(origin_no), 0) + 1, $1, $2, $3 FROM er_origins o
  HAVING count(*) FILTER (WHERE (o.dataset, o.attribute, o.rule) = ($1, $2, $3)) = 0;
  SELECT origin_no FROM er_origins o WHERE (o.dataset, o.attribute, o.rule) = ($1, $2, $3);
$$;
