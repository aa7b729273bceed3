CREATE FUNCTION er_internal.longest_add(internal, text) RETURNS internal
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_highest_add';
COMMENT ON FUNCTION er_internal.longest_add IS 'takes a row of er.longest';

CREATE FUNCTION er_internal.shortest_add(internal, text) RETURNS internal
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_lowest_add';
COMMENT ON FUNCTION er_internal.shortest_add IS 'takes a row of er.shortest';

CREATE FUNCTION er_internal.latest_add(internal, anyelement, anycompatible) RETURNS internal
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_highest_add';
COMMENT ON FUNCTION er_internal.latest_add IS 'takes a row of er.latest';

CREATE FUNCTION er_internal.earliest_add(internal, anyelement, anycompatible) RETURNS internal
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_lowest_add';
COMMENT ON FUNCTION er_internal.earliest_add IS 'takes a row of er.earliest';

CREATE FUNCTION er_internal.extreme_combine(internal, internal) RETURNS internal
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_extreme_combine';
COMMENT ON FUNCTION er_internal.extreme_combine IS 'joins two states';

CREATE FUNCTION er_internal.extreme_serialize(internal) RETURNS bytea
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_extreme_serialize';
COMMENT ON FUNCTION er_internal.extreme_serialize IS 'a state as bytes';

CREATE FUNCTION er_internal.extreme_deserialize(bytea, internal) RETURNS internal
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_extreme_deserialize';
COMMENT ON FUNCTION er_internal.extreme_deserialize IS 'a state from its bytes';

CREATE FUNCTION er_internal.extreme_text(internal) RETURNS text
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_extreme_result';
COMMENT ON FUNCTION er_internal.extreme_text IS 'the text that leads';

CREATE FUNCTION er_internal.extreme_value(internal, anyelement, anycompatible) RETURNS anyelement
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_extreme_result';
COMMENT ON FUNCTION er_internal.extreme_value IS 'the value that leads';

CREATE AGGREGATE er.longest(value text) (
  SFUNC = er_internal.longest_add, STYPE = internal, SSPACE = 64, PARALLEL = SAFE,
  COMBINEFUNC = er_internal.extreme_combine,
  SERIALFUNC = er_internal.extreme_serialize, DESERIALFUNC = er_internal.extreme_deserialize,
  FINALFUNC = er_internal.extreme_text);
COMMENT ON AGGREGATE er.longest(value text) IS
  'the longest text once trimmed, as it came; of several, the smallest';

CREATE AGGREGATE er.shortest(value text) (
  SFUNC = er_internal.shortest_add, STYPE = internal, SSPACE = 64, PARALLEL = SAFE,
  COMBINEFUNC = er_internal.extreme_combine,
  SERIALFUNC = er_internal.extreme_serialize, DESERIALFUNC = er_internal.extreme_deserialize,
  FINALFUNC = er_internal.extreme_text);
COMMENT ON AGGREGATE er.shortest(value text) IS
  'the shortest text once trimmed that is not blank, as it came; of several, the smallest';

CREATE AGGREGATE er.latest(value anyelement, at anycompatible) (
  SFUNC = er_internal.latest_add, STYPE = internal, SSPACE = 64, PARALLEL = SAFE,
  COMBINEFUNC = er_internal.extreme_combine,
  SERIALFUNC = er_internal.extreme_serialize, DESERIALFUNC = er_internal.extreme_deserialize,
  FINALFUNC = er_internal.extreme_value, FINALFUNC_EXTRA);
COMMENT ON AGGREGATE er.latest(value anyelement, at anycompatible) IS
  'the value, not missing, with the greatest "at"; of several, the smallest';

CREATE AGGREGATE er.earliest(value anyelement, at anycompatible) (
  SFUNC = er_internal.earliest_add, STYPE = internal, SSPACE = 64, PARALLEL = SAFE,
  COMBINEFUNC = er_internal.extreme_combine,
  SERIALFUNC = er_internal.extreme_serialize, DESERIALFUNC = er_internal.extreme_deserialize,
  FINALFUNC = er_internal.extreme_value, FINALFUNC_EXTRA);
COMMENT ON AGGREGATE er.earliest(value anyelement, at anycompatible) IS
  'the value, not missing, with the least "at"; of several, the smallest';

