CREATE FUNCTION er_internal.frequency_add(internal, anyelement) RETURNS internal
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_frequency_add';
COMMENT ON FUNCTION er_internal.frequency_add IS 'counts a value';

CREATE FUNCTION er_internal.frequency_combine(internal, internal) RETURNS internal
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_frequency_combine';
COMMENT ON FUNCTION er_internal.frequency_combine IS 'joins two states';

CREATE FUNCTION er_internal.frequency_serialize(internal) RETURNS bytea
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_frequency_serialize';
COMMENT ON FUNCTION er_internal.frequency_serialize IS 'a state as bytes';

CREATE FUNCTION er_internal.frequency_deserialize(bytea, internal) RETURNS internal
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_frequency_deserialize';
COMMENT ON FUNCTION er_internal.frequency_deserialize IS 'a state from its bytes';

CREATE FUNCTION er_internal.most_frequent_result(internal, anyelement) RETURNS anyelement
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_most_frequent_result';
COMMENT ON FUNCTION er_internal.most_frequent_result IS 'the commonest value, missing or not';

CREATE FUNCTION er_internal.most_frequent_nonblank_result(internal, anyelement) RETURNS anyelement
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_most_frequent_nonblank_result';
COMMENT ON FUNCTION er_internal.most_frequent_nonblank_result IS 'the commonest value that is not missing';

CREATE AGGREGATE er.most_frequent(value anyelement) (
  SFUNC = er_internal.frequency_add, STYPE = internal, SSPACE = 160, PARALLEL = SAFE,
  COMBINEFUNC = er_internal.frequency_combine,
  SERIALFUNC = er_internal.frequency_serialize, DESERIALFUNC = er_internal.frequency_deserialize,
  FINALFUNC = er_internal.most_frequent_result, FINALFUNC_EXTRA);
COMMENT ON AGGREGATE er.most_frequent(value anyelement) IS
  'the commonest value, with NULL and blanks counted as one; of several, the smallest';

CREATE AGGREGATE er.most_frequent_nonblank(value anyelement) (
  SFUNC = er_internal.frequency_add, STYPE = internal, SSPACE = 160, PARALLEL = SAFE,
  COMBINEFUNC = er_internal.frequency_combine,
  SERIALFUNC = er_internal.frequency_serialize, DESERIALFUNC = er_internal.frequency_deserialize,
  FINALFUNC = er_internal.most_frequent_nonblank_result, FINALFUNC_EXTRA);
COMMENT ON AGGREGATE er.most_frequent_nonblank(value anyelement) IS
  'the commonest value that is neither NULL nor blank; of several, the smallest';

