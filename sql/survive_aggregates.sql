-- The plain aggregates and er.trust.
CREATE SCHEMA survive_aggregates;
SET search_path = survive_aggregates;
\pset null ~

CREATE TABLE small (g text, v text, at int);
INSERT INTO small VALUES
  ('plain', 'bb', 1), ('plain', '  a   ', 2), ('plain', 'ccc', 3), ('plain', 'bb', NULL), ('plain', ' ', 9),
  ('ties', 'b', 1), ('ties', 'a', 1), ('ties', 'c', 1), ('ties', NULL, 1),
  ('mostly missing', NULL, 1), ('mostly missing', ' ', 3), ('mostly missing', 'x', NULL),
  ('blank', '', 1), ('blank', '', 2), ('null', NULL, 1);
SELECT g, quote_literal(er.longest(v)) AS longest, quote_literal(er.shortest(v)) AS shortest,
       quote_literal(er.most_frequent(v)) AS frequent, er.most_frequent_nonblank(v) AS nonblank,
       er.latest(v, at), er.earliest(v, at)
FROM small GROUP BY g ORDER BY g;
SELECT er.longest(v), er.most_frequent(v), er.latest(v, at) FROM small WHERE false;
SELECT at, er.latest(v, at) OVER w, er.longest(v) OVER w, er.most_frequent(v) OVER w
FROM small WHERE g = 'plain' WINDOW w AS (ORDER BY at) ORDER BY at;

-- Equal values that are written differently count together, and no row order picks among them.
SELECT er.most_frequent(v ORDER BY n) AS forward, er.most_frequent(v ORDER BY n DESC) AS backward,
       er.latest(v, 0 ORDER BY n)::text = er.latest(v, 0 ORDER BY n DESC)::text AS same_latest
FROM unnest(ARRAY[7.0, 7.00, 7.00, 7.000, 8, 8, 8]) WITH ORDINALITY s (v, n);

-- Every plan gives what the usual SQL gives.
CREATE TABLE big (part int, g int, v text COLLATE "C", x numeric, at date) PARTITION BY LIST (part);
CREATE TABLE big_0 PARTITION OF big FOR VALUES IN (0);
CREATE TABLE big_1 PARTITION OF big FOR VALUES IN (1);
CREATE TABLE big_2 PARTITION OF big FOR VALUES IN (2);
INSERT INTO big
SELECT i % 3, CASE WHEN i % 2 = 0 THEN 0 ELSE i % 499 END,
       CASE WHEN i % 11 > 0 AND i % 499 <> 7 THEN repeat(chr(97 + i % 23), 1 + abs(hashint4(i)) % 150) END,
       abs(hashint4(-i)) % 40, CASE WHEN i % 7 > 0 THEN date '2020-01-01' + abs(hashint4(i * 3)) % 30 END
FROM generate_series(1, 12000) i;
ANALYZE big;
CREATE TABLE usual AS
SELECT g, (array_agg(v ORDER BY length(v) DESC NULLS LAST, v))[1] AS longest,
       (array_agg(v ORDER BY length(v), v))[1] AS shortest,
       mode() WITHIN GROUP (ORDER BY x) AS frequent, mode() WITHIN GROUP (ORDER BY v) AS nonblank,
       (array_agg(v ORDER BY at DESC NULLS LAST, v) FILTER (WHERE v IS NOT NULL))[1] AS latest,
       (array_agg(x ORDER BY at, x))[1] AS earliest
FROM big GROUP BY g;
CREATE VIEW ours AS
SELECT g, er.longest(v), er.shortest(v), er.most_frequent(x), er.most_frequent_nonblank(v), er.latest(v, at),
       er.earliest(x, at)
FROM big GROUP BY g;

CREATE FUNCTION compare(OUT partial boolean, OUT parallel boolean, OUT groups bigint, OUT wrong bigint)
LANGUAGE plpgsql AS $$
DECLARE plan text;
BEGIN
  EXECUTE 'EXPLAIN (FORMAT YAML) TABLE ours' INTO plan;
  partial := plan LIKE '%Partial Mode: "Partial"%';
  parallel := plan LIKE '%Gather%';
  CREATE TABLE result AS TABLE ours;
  SELECT count(*), count(*) FILTER (WHERE r::text IS DISTINCT FROM u::text) INTO groups, wrong
  FROM result r FULL JOIN usual u USING (g);
  DROP TABLE result;
END $$;

SET max_parallel_workers_per_gather = 0;
SELECT * FROM compare();
SET work_mem = '64kB';
SET enable_sort = off;
SELECT * FROM compare();
RESET work_mem;
RESET enable_sort;
SET enable_partitionwise_aggregate = on;
SET cpu_tuple_cost = 1;
SELECT * FROM compare();
RESET enable_partitionwise_aggregate;
RESET cpu_tuple_cost;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT * FROM compare();
SET parallel_leader_participation = off;
SET enable_hashagg = off;
SELECT * FROM compare();
SELECT er.longest(v), er.most_frequent(v), er.latest(v, at) FROM big WHERE g = 7 AND v IS NULL;
SELECT (er.survive(big, 'at: max; v: SIZEOF(c.at) = 10 THEN shortest THEN min')).at = max(at) AS rules_in_parallel FROM big;

-- Trust
SELECT days, er.trust(age, 90, 10, '100 days') AS linear, er.trust(age, 90, 10, '100 days', 'risl') AS risl,
       er.trust(age => age, max => 90, min => 10, decay => '100 days', curve => 'SIRL') AS sirl
FROM unnest(ARRAY[-5, 0, 25, 50, 100, 500, NULL]) days, make_interval(days => days) age;
SELECT er.trust('1 day', 90, 10, '1 year', 'steep');
SELECT er.trust('1 day', 10, 90, '1 year');
SELECT er.trust('1 day', 90, 10, '0');

SET client_min_messages = warning;
DROP SCHEMA survive_aggregates CASCADE;
