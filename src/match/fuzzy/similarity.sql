CREATE FUNCTION er.edit_distance(a text, b text)
RETURNS int IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_edit_distance';
COMMENT ON FUNCTION er.edit_distance IS
  'the fewest insertions, deletions, replacements and swaps of neighbouring characters that turn a into b';

CREATE FUNCTION er.jaro_winkler(a text, b text)
RETURNS float8 IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_jaro_winkler';
COMMENT ON FUNCTION er.jaro_winkler IS 'the Jaro-Winkler similarity of two texts, from 0 to 1';

CREATE FUNCTION er.token_similarity(a text, b text)
RETURNS float8 IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_token_similarity';
COMMENT ON FUNCTION er.token_similarity IS
  'how far two texts have the same words, from 0 to 1, in any order and allowing for typos and short forms';

CREATE FUNCTION er.agreement(a text, b text, kind text)
RETURNS text IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_agreement';
COMMENT ON FUNCTION er.agreement IS 'the level of agreement that a fuzzy rule sees between two values of a kind';
