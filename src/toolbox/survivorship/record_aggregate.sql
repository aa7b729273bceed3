CREATE FUNCTION er_internal.survive_add(internal, anyelement, text) RETURNS internal
STABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_survive_add';
COMMENT ON FUNCTION er_internal.survive_add IS 'takes a row of er.survive';

CREATE FUNCTION er_internal.survive_result(internal, anyelement, text) RETURNS anyelement
STABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_survive_result';
COMMENT ON FUNCTION er_internal.survive_result IS 'applies the rules to a group';

CREATE AGGREGATE er.survive(rec anyelement, rules text) (
  SFUNC = er_internal.survive_add, STYPE = internal, SSPACE = 512, PARALLEL = SAFE,
  FINALFUNC = er_internal.survive_result, FINALFUNC_EXTRA);
COMMENT ON AGGREGATE er.survive(anyelement, text) IS 'one row of the same type, its values chosen by rules';

