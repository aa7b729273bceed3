CREATE FUNCTION er.trust(age interval, max float8, min float8, decay interval, curve text DEFAULT 'linear')
RETURNS float8 IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_trust';
COMMENT ON FUNCTION er.trust IS 'the trust at an age, falling from max to min over decay along a curve';

