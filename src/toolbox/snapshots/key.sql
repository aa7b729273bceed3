CREATE FUNCTION er.key(VARIADIC parts "any") RETURNS text
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_key';
COMMENT ON FUNCTION er.key IS 'the text form of a key, as source_key and er.diff show it';

