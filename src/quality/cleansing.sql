CREATE FUNCTION er.clean_space(value text) RETURNS text
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_clean_space';
COMMENT ON FUNCTION er.clean_space IS 'single spaces between words and no invisible characters; NULL if blank';

CREATE FUNCTION er.fold(value text) RETURNS text
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_fold';
COMMENT ON FUNCTION er.fold IS 'as er.clean_space, in lower case and without accents';

CREATE FUNCTION er.digits(value text) RETURNS text
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_digits';
COMMENT ON FUNCTION er.digits IS 'the digits alone; NULL if there are none';

CREATE FUNCTION er.clean_email(value text) RETURNS text
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_clean_email';
COMMENT ON FUNCTION er.clean_email IS 'the email address alone, in lower case; NULL unless there is exactly one';

CREATE FUNCTION er.clean_phone(value text, country_code integer DEFAULT NULL) RETURNS text
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'er_clean_phone';
COMMENT ON FUNCTION er.clean_phone IS 'a phone number as digits, after a plus if its country is known; else NULL';

