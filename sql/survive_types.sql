-- Every common type is compared by its own operators, and comes out untouched.
CREATE SCHEMA survive_types;
SET search_path = survive_types;
CREATE EXTENSION citext;
CREATE TYPE size AS ENUM ('small', 'medium', 'large');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN positive AS numeric CHECK (VALUE > 0);
CREATE DOMAIN code AS varchar(3);

-- `same` equals `low` by the type's equality, and `high` is above both, though often not as text.
CREATE TABLE samples (type text, low text, same text, high text);
INSERT INTO samples VALUES
  ('smallint', '-9', '-9', '-1'), ('int', '9', '9', '10'), ('bigint', '-5000000000', '-5000000000', '1'),
  ('numeric', '9.0', '9.00', '10'), ('real', '0', '-0', '0.1'), ('float8', 'Infinity', 'Infinity', 'NaN'),
  ('money', '9', '9', '10'), ('boolean', 'false', 'false', 'true'), ('oid', '9', '9', '4000000000'),
  ('date', '1999-12-31', '1999-12-31', '2000-01-02'), ('time', '09:00', '09:00', '10:00'),
  ('timestamp', '-infinity', '-infinity', '2020-01-01'), ('interval', '1 day', '24 hours', '25 hours'),
  ('timestamptz', '2020-01-01 10:00+02', '2020-01-01 08:00+00', '2020-01-01 09:00+00'),
  ('uuid', '7fffffff-0000-0000-0000-000000000000', '7fffffff-0000-0000-0000-000000000000',
           '80000000-0000-0000-0000-000000000000'),
  ('bytea', '\x01', '\x01', '\x0100'), ('inet', '9.0.0.1', '9.0.0.1', '10.0.0.1'), ('name', 'a', 'a', 'b'),
  ('text', 'a', 'a', 'é'), ('text COLLATE "C"', 'Z', 'Z', 'a'), ('varchar(5)', 'a', 'a', 'ab'),
  ('char(5)', 'a', 'a ', 'b'), ('bpchar', 'a', 'a ', 'b'), ('citext', 'abc', 'ABC', 'Bcd'),
  ('int[]', '{9}', '{9}', '{10}'), ('numeric[]', '{1.0,NULL}', '{1.00,NULL}', '{2}'),
  ('size', 'small', 'small', 'large'), ('pair', '(9,z)', '(9,z)', '(10,a)'), ('int4range', '[9,11)', '[9,10]', '[10,11)'),
  ('positive', '9.0', '9.00', '10'), ('code', 'a', 'a', 'b'), ('jsonb', '{"a": 9}', '{"a":9.0}', '{"a": 10}'),
  ('json', '[10]', '[10]', '[9]'), ('json[]', '{10}', '{10}', '{9}'), ('point', '(1,2)', '(1,2)', '(3,4)');

CREATE FUNCTION failures(s samples) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE c record; got text; wanted text[];
BEGIN
  EXECUTE format('CREATE TABLE t (n int, g int, v %s); INSERT INTO t VALUES (1, 0, %L), (2, 0, %L), (3, 0, %L), (4, 0, NULL)',
                 s.type, s.low, s.same, s.high);
  FOR c IN SELECT * FROM (VALUES
      ('max', 3), ('min', 2), ('most_frequent', 2), ('c.v < b.v', 1), ('c.v > b.v', 3), ('c.v = b.v', 2),
      (format('equals(''%s'')', s.low), 2), (format('less_than(''%s'')', s.high), 3),
      (format('prefer(v, ''%s'', ''%s'')', s.low, s.high), 2)) cases (rule, n) LOOP
    EXECUTE 'SELECT (er.survive(t, $1 ORDER BY n))::text = (SELECT t::text FROM t WHERE n = $2) FROM t'
      INTO got USING format('(v, n): c.v <> "" THEN %s', c.rule), c.n;
    IF got <> 'true' THEN RETURN NEXT c.rule; END IF;
  END LOOP;

  FOR c IN SELECT * FROM (VALUES
      ('most_frequent(v)', '{1,2}'::int[]), ('most_frequent_nonblank(v)', '{1,2}'), ('latest(v, n)', '{3}'),
      ('latest(v, g)', '{1,2}'), ('latest(v, v)', '{3}'), ('earliest(v, v)', '{1,2}')) cases (call, n) LOOP
    EXECUTE format('SELECT er.%s::text, array_agg(v::text) FILTER (WHERE n = ANY ($1)) FROM t', c.call)
      INTO got, wanted USING c.n;
    IF got IS NULL OR got <> ALL (wanted) THEN RETURN NEXT c.call; END IF;
  END LOOP;

  CALL er.survive_table('t', 'as_key', 'v', 'n: min');
  IF ARRAY(SELECT n FROM as_key) <> '{1,3,4}' THEN RETURN NEXT 'group_by'; END IF;
  CALL er.survive_table('t', 'as_order', 'g', 'n: 1', order_by => 'v DESC');
  IF ARRAY(SELECT n FROM as_order) <> '{2}' THEN RETURN NEXT 'order_by'; END IF;
  DROP TABLE t, as_key, as_order;
END $$;
SELECT count(DISTINCT type) AS types, string_agg(type || ': ' || failure, E'\n') AS wrong
FROM samples s LEFT JOIN failures(s) failure ON true;

-- Two types in one comparison, and literals that meet them
CREATE TABLE mixed AS SELECT 2::smallint AS small, 16777217 AS whole, 2.5 AS exact, 16777216::real AS rough, 0.1::real AS tenth,
  date '2020-01-01' AS day, timestamptz '2020-01-01 12:00+00' AS at, interval '1 hour' AS span, true AS flag,
  '10115'::text AS zip, 'ab'::char(4) AS padded, 'ab'::code AS code, ' Ab '::citext AS word, 'medium'::size AS size;
SELECT count(*) AS cases, string_agg(condition, E'\n') FILTER (
  WHERE (SELECT (er.survive(m, 'small: ' || condition)).small IS NULL FROM mixed m)) AS wrong
FROM unnest(ARRAY['c.small < c.whole', 'c.small < c.exact', 'c.small < 100000', 'c.whole > c.rough', 'c.tenth = 0.1',
  'c.exact * c.small = 5', 'c.day < c.at', 'c.at - c.day = "12 hours"', 'c.span * 2 = "120 minutes"', '-c.span < c.span',
  'c.day + c.small * 2 = "2020-01-05"', 'c.flag = TRUE', 'not_equals(flag, false)', 'c.zip = 10115', 'c.zip < 9',
  'c.padded = c.code', 'SIZEOF(c.padded) = 2', 'c.code <> "abcdef"', 'TRIM(c.word) = "aB"', 'TRIM(c.exact) = "2.5"',
  'c.size > "small"', '1 < "2"', 'SIZEOF("né") = 2']) condition;

-- The caller's settings change nothing, and stay as they are.
SET DateStyle = 'Postgres, DMY';
SET TimeZone = 'Asia/Tokyo';
SELECT (er.survive(m, 'small: c.at = "2020-01-01 12:00" AND c.at - c.day = "12 hours" AND SIZEOF(c.at) = 22')).small,
       extract(hour FROM max(at)) AS hour FROM mixed m;
RESET DateStyle;
RESET TimeZone;

-- Toasted and multibyte text, in a table with dropped and added columns
CREATE TABLE long (gone int, g int, packed text, gone_too text, outside text, short text);
ALTER TABLE long ALTER outside SET STORAGE EXTERNAL;
INSERT INTO long VALUES (0, 1, repeat('é', 9000), 'x', repeat('a', 9000), 'ééé'),
                        (0, 1, repeat('e', 9001), 'x', repeat('a', 9000), 'abcd'),
                        (0, 1, repeat(' ', 20000), 'x', repeat('b', 9000), U&'\3000\00A0a\2003\2003\2003');
CALL er.survive_table('long', 'as_stored', 'g', 'packed, short: longest');
ALTER TABLE long DROP gone, DROP gone_too, ADD added int DEFAULT 5;
CALL er.survive_table('long', 'as_altered', 'g', 'packed, short: longest');
CREATE TABLE by_rules AS SELECT (er.survive(l, 'packed, short: longest')).* FROM long l;
CREATE TABLE by_aggregates AS
SELECT er.longest(packed) AS packed, er.most_frequent(outside) AS outside, er.longest(short) AS short FROM long;
TRUNCATE long;
SELECT packed = repeat('e', 9001) AS packed, outside = repeat('a', 9000) AS outside, short, added FROM (
  SELECT packed, outside, short, NULL::int AS added FROM as_stored UNION ALL SELECT packed, outside, short, added FROM as_altered
  UNION ALL SELECT packed, outside, short, added FROM by_rules UNION ALL SELECT *, NULL FROM by_aggregates) s;

-- A domain's constraints hold for what survives.
CREATE DOMAIN rising AS pair CHECK ((VALUE).a < length((VALUE).b));
SELECT er.survive(p, 'a: max; b: shortest') FROM unnest(ARRAY['(0,a)', '(1,ab)']) text, LATERAL (SELECT text::rising AS p) s;
CREATE DOMAIN required AS text NOT NULL;
CREATE TABLE strict AS SELECT 1 AS g, ' '::required AS v;
CALL er.survive_table('strict', 'lax', 'g', '');

SET client_min_messages = warning;
DROP SCHEMA survive_types CASCADE;
