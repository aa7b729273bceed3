CREATE FUNCTION er.resolve(entity text, global_id bigint) RETURNS SETOF bigint STABLE STRICT ROWS 1
LANGUAGE c AS 'MODULE_PATHNAME', 'er_read_as_reader';
COMMENT ON FUNCTION er.resolve IS 'a live ID itself; for any other, the live IDs of its last members';

CREATE FUNCTION er_internal.resolve(entity text, global_id bigint) RETURNS SETOF bigint STABLE LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM xref WHERE xref.global_id = resolve.global_id) THEN
    RETURN NEXT global_id;
  ELSE
    RETURN QUERY SELECT DISTINCT heir FROM er_heirs WHERE er_heirs.global_id = resolve.global_id ORDER BY 1;
  END IF;
END $$;
