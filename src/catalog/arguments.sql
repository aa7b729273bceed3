-- Checks that the procedures make of their arguments.

CREATE FUNCTION er_internal.suggest(wrong text, names text[], plural text) RETURNS text
IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'er_suggest';

-- A comma-separated list with SQL's quoting. `argument` names it in an error.
CREATE FUNCTION er_internal.parse_names(list text, argument text) RETURNS text[]
IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'er_parse_names';

CREATE FUNCTION er_internal.column_names(relation regclass) RETURNS text[] STABLE LANGUAGE sql AS $$
  SELECT ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
$$;

CREATE PROCEDURE er_internal.require(holds boolean, message text, hint text) LANGUAGE plpgsql AS $$
BEGIN
  IF NOT holds THEN
    RAISE invalid_parameter_value USING MESSAGE = message, HINT = hint;
  END IF;
END $$;

-- The keyword in lower case.
CREATE FUNCTION er_internal.one_of(argument text, keyword text, VARIADIC choices text[]) RETURNS text
IMMUTABLE STRICT LANGUAGE plpgsql AS $$
BEGIN
  IF lower(keyword COLLATE "C") <> ALL (choices) THEN
    RAISE invalid_parameter_value USING MESSAGE = format('%s cannot be "%s"', argument, keyword),
      HINT = format('Give one of these: %s.', array_to_string(choices, ', '));
  END IF;
  RETURN lower(keyword COLLATE "C");
END $$;

CREATE FUNCTION er_internal.known(kind text, name text, names text[]) RETURNS text IMMUTABLE STRICT LANGUAGE plpgsql AS $$
BEGIN
  IF name <> ALL (names) THEN
    RAISE USING MESSAGE = format('there is no %s "%s"', kind, name), HINT = er_internal.suggest(name, names, kind || 's'),
      ERRCODE = CASE WHEN kind IN ('column', 'attribute') THEN 'undefined_column' ELSE 'undefined_object' END;
  END IF;
  RETURN name;
END $$;

CREATE PROCEDURE er_internal.check_name(kind text, name text, most_bytes integer DEFAULT 63) LANGUAGE plpgsql AS $$
BEGIN
  IF btrim(name) = '' THEN
    RAISE invalid_name USING MESSAGE = format('the name of the %s is empty', kind), HINT = 'Give it a name.';
  ELSIF octet_length(name) > most_bytes THEN
    RAISE name_too_long USING MESSAGE = format('the name of %s "%s" is longer than %s bytes', kind, left(name, 80), most_bytes),
      HINT = 'Give it a shorter name.';
  END IF;
END $$;

CREATE PROCEDURE er_internal.check_share(argument text, share float8) LANGUAGE plpgsql AS $$
BEGIN
  CALL er_internal.require(share BETWEEN 0 AND 1, format('%s cannot be %s', argument, share),
                           'Give a share from 0 to 1: 0.1 is a tenth.');
END $$;

-- As columns bind: the name itself, else the only one that differs from it just in letter case.
CREATE FUNCTION er_internal.known_loosely(kind text, name text, names text[]) RETURNS text IMMUTABLE LANGUAGE sql AS $$
  SELECT er_internal.known(kind, CASE WHEN name <> ALL (names) AND count(*) = 1 THEN min(similar_name) ELSE name END, names)
  FROM unnest(names) similar_name WHERE lower(btrim(similar_name)) = lower(name)
$$;
