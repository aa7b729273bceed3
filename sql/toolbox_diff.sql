-- er.diff
CREATE SCHEMA toolbox_diff;
SET search_path = toolbox_diff;
\pset null ~

CREATE TABLE monday (id int, name text, city text, seen date);
INSERT INTO monday VALUES (1, 'Ann', NULL, '2024-01-01'), (2, 'Bob', 'Bonn', '2024-01-01'), (3, 'Cy', 'Cork', '2024-01-01'),
  (4, 'Di', '', '2024-01-01'), (5, 'Ed', 'Ely', '2024-01-01');
CREATE TABLE tuesday (LIKE monday);
INSERT INTO tuesday VALUES (6, 'Flo', NULL, '2024-01-02'), (5, 'Ed', 'Ely', '2024-01-02'), (4, 'Di', NULL, '2024-01-01'),
  (2, 'Rob', 'Rome', '2024-01-01'), (1, 'Ann', NULL, '2024-01-01');
SELECT * FROM er.diff('monday', 'tuesday', 'id') ORDER BY key;
SELECT * FROM er.diff(old => 'monday', new => 'tuesday', key => 'id', ignore => 'seen, city') ORDER BY key;
SELECT count(*) FROM er.diff('monday', 'monday', 'id');

-- Columns pair by name, in any order, letter case and comparable type. Parts of a key may be NULL.
CREATE TABLE "Wednesday's" (extra int, "City" varchar(9), gone int, "NAME" char(5), id numeric);
ALTER TABLE "Wednesday's" DROP gone;
INSERT INTO "Wednesday's" VALUES (0, NULL, 'Ann', 1.0), (0, 'Bonn', 'Bo', 2), (0, 'Cork', 'Cy', 3), (0, '', 'Di', 4.5);
SELECT * FROM er.diff('monday', '"Wednesday''s"', 'id') ORDER BY key COLLATE "C";
SELECT * FROM er.diff('monday', '"Wednesday''s"', 'city, name', 'extra, seen') ORDER BY key COLLATE "C";

-- Values compare as their type does, however they are stored. Only row 2 differs, and there in every column.
CREATE TYPE pair AS (a numeric, b text);
CREATE TABLE spelled (id int, n numeric, f float8, i interval, a numeric[], jb jsonb, j json, p pair, long text);
CREATE TABLE respelled (LIKE spelled);
ALTER TABLE respelled ALTER long SET STORAGE external;
INSERT INTO spelled
SELECT id, 1.0, 0, '1 day', '{1.0}', '{"a": 1.0}', '[1]', (1.0, NULL)::pair, repeat('ä', 9000) FROM generate_series(1, 2) id;
INSERT INTO respelled VALUES (1, 1.00, '-0', '24 hours', '{1.00}', '{"a": 1}', '[1]', (1, NULL), repeat('ä', 9000)),
  (2, 1.01, 'NaN', '25 hours', '{1,1}', '{"a": 2}', '[ 1]', (1, ''), repeat('ä', 8999) || 'a');
SELECT * FROM er.diff('spelled', 'respelled', 'id');

-- A column that was added with a default is not stored in older rows.
ALTER TABLE monday ADD score int DEFAULT 1;
CREATE TABLE rewritten AS TABLE monday;
UPDATE rewritten SET score = NULL WHERE id = 2;
SELECT * FROM er.diff('monday', 'rewritten', 'id');

-- Tables, partitions and views give what SQL gives, in memory and spilled. A view is read once.
CREATE TABLE big AS SELECT i AS id, i % 7 AS part, md5(i::text) AS a, nullif(i % 5, 0) AS b FROM generate_series(1, 20000) i;
CREATE TABLE later (LIKE big) PARTITION BY HASH (id);
CREATE TABLE later_0 PARTITION OF later FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE later_1 (b int, a text, part int, id int);
ALTER TABLE later ATTACH PARTITION later_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO later SELECT i, i % 7, md5((i + (i % 11 = 0)::int)::text), nullif(i % CASE WHEN i % 13 = 0 THEN 3 ELSE 5 END, 0)
FROM generate_series(1001, 21000) i ORDER BY hashint4(i);
CREATE VIEW shuffled AS SELECT * FROM big ORDER BY random();
CREATE TABLE expected AS
SELECT er.key(part, id) AS key, CASE WHEN o.a IS NULL THEN 'insert' WHEN n.a IS NULL THEN 'delete' ELSE 'update' END AS change,
       CASE WHEN num_nonnulls(o.a, n.a) = 2 THEN
         array_remove(ARRAY[CASE WHEN o.a <> n.a THEN 'a' END, CASE WHEN o.b IS DISTINCT FROM n.b THEN 'b' END], NULL) END AS columns
FROM big o FULL JOIN later n USING (part, id) WHERE (o.a, o.b) IS DISTINCT FROM (n.a, n.b);
CREATE VIEW checks AS
SELECT old, count(*) = (SELECT count(*) FROM expected) AND count(*) = count(e) FILTER (WHERE e::text = d::text) AS agrees
FROM unnest(ARRAY['big', 'shuffled']) old, er.diff(old, 'later', 'part, id') d LEFT JOIN expected e USING (key)
GROUP BY old ORDER BY old;
TABLE checks;
SET er.work_mem = '64kB';
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
TABLE checks;
SELECT count(*) = (SELECT count(*) FROM expected WHERE columns IS DISTINCT FROM '{b}') AS agrees_without_b
FROM er.diff('big', 'later', 'id', ignore => 'b');

-- A repeated key is an error on either side, whether its rows are equal, changed or new.
CREATE FUNCTION error_of(old text, new text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE TABLE o (k, v) AS VALUES %s; CREATE TABLE n (k, v) AS VALUES %s', old, new);
  PERFORM FROM er.diff('o', 'n', 'k');
  RAISE 'accepted';
EXCEPTION WHEN OTHERS THEN
  RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
SELECT old, new, error_of(old, new) FROM (VALUES
  ('(1,1),(1,1)', '(1,1)'), ('(1,1),(1,2)', '(1,2)'), ('(1,1),(1,2)', '(2,1)'), ('(1.0,1),(1.00,1)', '(2.0,1)'),
  ('(1,1)', '(1,1),(1,1)'), ('(1,1)', '(1,2),(1,1)'), ('(1,1)', '(1,2),(1,3)'), ('(1,1)', '(2,1),(2,1)'),
  ('(1,1),(NULL,1)', '(1,1)'), ('(1,1)', '(1,1),(NULL,1)')) cases (old, new);

-- Privileges and row security hold. An ignored column is not read.
CREATE ROLE regress_diff_user;
GRANT USAGE ON SCHEMA toolbox_diff TO regress_diff_user;
GRANT SELECT (id, name) ON monday, tuesday TO regress_diff_user;
ALTER TABLE tuesday ENABLE ROW LEVEL SECURITY;
CREATE POLICY early ON tuesday USING (id < 6);
SET ROLE regress_diff_user;
SELECT * FROM er.diff('monday', 'tuesday', 'id', 'city, seen, score') ORDER BY key;
\set SHOW_CONTEXT never
SELECT * FROM er.diff('monday', 'tuesday', 'id', 'score');
RESET ROLE;

SELECT * FROM er.diff('sunday', 'tuesday', 'id');
SELECT * FROM er.diff('monday', 'tuesday', 'idd');
SELECT * FROM er.diff('monday', 'tuesday', 'score');
SELECT * FROM er.diff('monday', 'tuesday', '');
SELECT * FROM er.diff('monday', NULL, 'id');
SELECT * FROM er.diff('monday', 'tuesday', 'id', 'citty');
SELECT * FROM er.diff('monday', 'tuesday', 'id', 'id');
SELECT * FROM er.diff('big', 'spelled', 'id');

SET client_min_messages = warning;
DROP SCHEMA toolbox_diff CASCADE;
DROP ROLE regress_diff_user;
