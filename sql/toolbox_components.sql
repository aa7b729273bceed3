-- er.components
CREATE SCHEMA toolbox_components;
SET search_path = toolbox_components;

-- Edges have no direction, and may repeat. A loop, or an end that is NULL, names a node that may be alone.
SELECT * FROM er.components('VALUES (5, 3), (3, 9), (9, 5), (3, 5), (7, 7), (NULL, 8), (NULL, NULL), (-2, 0)') ORDER BY node;
SELECT * FROM er.components($$
  VALUES (9223372036854775807, 1::int2), ('-9223372036854775808', 1::int2), (5000000000, 2::int2);
$$) ORDER BY node;
SELECT count(*) FROM er.components('SELECT 1, 2 WHERE false');

-- A random graph against SQL's closure, with nodes close together and far apart, in memory and spilled.
CREATE TABLE edges AS SELECT hashint4(i) % 5000 AS a, hashint4(-i) % 5000 AS b FROM generate_series(1, 3500) i;
CREATE TABLE expected AS
WITH RECURSIVE links (a, b) AS (TABLE edges UNION SELECT b, a FROM edges),
  reach (node, other) AS (SELECT a, a FROM links UNION SELECT node, b FROM reach JOIN links ON a = other)
SELECT node::bigint, min(other)::bigint AS component FROM reach GROUP BY node;
CREATE VIEW checks AS
SELECT step, ARRAY(SELECT (node * step, component * step) FROM expected ORDER BY node) =
  ARRAY(SELECT (node, component) FROM er.components(format('SELECT a * %s, b * %1$s FROM edges', step)) ORDER BY node) AS agrees
FROM unnest(ARRAY[1, 4294967296, 1000000000000007]) step;
TABLE checks;
SET er.work_mem = '64kB';
TABLE checks;
SELECT count(*), max(component) FROM er.components('SELECT i, i + 1 FROM generate_series(100000, 1, -1) i');

SELECT * FROM er.components(NULL);
SELECT * FROM er.components('edges');
SELECT * FROM er.components('SELECT a FROM edges');
SELECT * FROM er.components('SELECT a, b::text FROM edges');
SELECT * FROM er.components('DELETE FROM edges RETURNING a, b');
SELECT * FROM er.components('WITH d AS (DELETE FROM edges RETURNING a, b) TABLE d');

SET client_min_messages = warning;
DROP SCHEMA toolbox_components CASCADE;
