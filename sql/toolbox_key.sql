-- er.key: one part is its own text, several are unambiguous, and no setting changes it.
CREATE SCHEMA toolbox_key;
SET search_path = toolbox_key;
\pset null ~

SELECT er.key(17), er.key('a b,"c"'), er.key(1.50), er.key('x'::char(4)), er.key(true), er.key(NULL::int);
SELECT er.key('crm', 17), er.key('a b', NULL, ''), er.key(NULL, NULL), er.key(VARIADIC ARRAY['a', 'b']);
SELECT er.key(VARIADIC parts) FROM (VALUES ('{1}'::int[]), ('{1,2}'), ('{3}'), ('{}'), (NULL)) v (parts);

-- Every pair of awkward parts has a key of its own, which is how SQL writes that row.
WITH parts AS (SELECT unnest(ARRAY[NULL, '', ' ', 'a', ',', 'a,', ',a', '"', '""', '\', '\"', '(', ')', E'\n', 'é']) AS p)
SELECT count(*) AS pairs, count(DISTINCT er.key(a.p, b.p)) AS keys, bool_and(er.key(a.p, b.p) = ROW(a.p, b.p)::text) AS as_sql
FROM parts a, parts b WHERE num_nonnulls(a.p, b.p) > 0;

CREATE TABLE typed AS
SELECT date '2024-03-04' AS day, timestamptz '2024-03-04 23:30+00' AS at, interval '1 day 2 hours' AS span,
       0.1::float8 + 0.2 AS real, '\x00ff'::bytea AS bytes, ARRAY[date '2024-03-04'] AS days, 'pg_class'::regclass AS relation;
UPDATE typed SET relation = 'typed';
SET DateStyle = 'German, DMY';
SET TimeZone = 'Asia/Tokyo';
SET IntervalStyle = iso_8601;
SET extra_float_digits = -3;
SET bytea_output = escape;
SET quote_all_identifiers = on;
SELECT unnest(ARRAY[er.key(day), er.key(at), er.key(span), er.key(real), er.key(bytes), er.key(days), er.key(relation)])
FROM typed;
SELECT day, at, relation FROM typed;  -- the caller's settings are still in force

SET client_min_messages = warning;
DROP SCHEMA toolbox_key CASCADE;
