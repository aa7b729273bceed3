-- er.survive_table: groups, their order, the output table, and bad arguments.
CREATE SCHEMA survive_table;
SET search_path = survive_table;
\pset null ~

CREATE TABLE "My Input" (n int, "Group Key" text COLLATE "C", part int, v varchar(9), rank numeric(4, 1));
INSERT INTO "My Input" VALUES (1, 'b', 1, 'one', 3), (2, 'b', 1, 'two', NULL), (3, NULL, 1, 'three', 1),
  (4, NULL, 1, 'four', 1), (5, 'a', NULL, 'five', 2), (6, 'a', NULL, 'six', 1), (7, 'b', 2, 'seven', 2);

-- Sorted by group. A group keeps its input order, and each row with a NULL key is alone.
CALL er.survive_table('"My Input"', '"My ""Output"""', '"Group Key"', '(*): 1');
TABLE "My ""Output""";
SELECT attname, format_type(atttypid, atttypmod), attcollation::regcollation FROM pg_attribute
WHERE attrelid = '"My ""Output"""'::regclass AND attnum > 0 ORDER BY attnum;

CREATE FUNCTION winners(group_by text, order_by text = NULL, sort_input boolean = true, rules text = '(*): 1')
RETURNS int[] LANGUAGE plpgsql AS $$
DECLARE result int[];
BEGIN
  CALL er.survive_table('"My Input"', 'pg_temp.o', group_by, rules, order_by, sort_input);
  result := ARRAY(SELECT n FROM pg_temp.o);
  DROP TABLE pg_temp.o;
  RETURN result;
END $$;
SELECT count(*) AS cases, string_agg(cases::text, E'\n') FILTER (WHERE winners(group_by, order_by, sorts) <> n) AS wrong
FROM (VALUES
  ('"Group Key", part', NULL, true, '{5,6,2,7,3,4}'::int[]),
  ('PART, part', '', true, '{4,7,5,6}'),
  ('rank', NULL, true, '{6,7,1,2}'),
  ('"Group Key"', 'rank', true, '{5,2,3,4}'),
  ('"Group Key"', 'rank NULLS FIRST', true, '{5,1,3,4}'),
  ('"Group Key"', 'rank DESC', true, '{6,7,3,4}'),
  ('"Group Key"', 'part DESC, v DESC', true, '{5,1,3,4}'),
  ('"Group Key"', NULL, false, '{2,3,4,6,7}'),
  ('"Group Key"', 'n DESC', false, '{1,3,4,5,7}'),
  ('rank', NULL, false, '{1,2,4,5,6,7}')) cases (group_by, order_by, sorts, n);
SELECT winners('part', rules => 'n: c.part = 2') AS key_is_readable;

-- Empty input, a view, and what the caller's own block has just written
CREATE VIEW nothing AS SELECT * FROM "My Input" WHERE false;
CALL er.survive_table('nothing', 'empty', 'part', '');
SELECT count(*) FROM empty;
DO $$ BEGIN
  INSERT INTO empty (part, v) VALUES (1, 'fresh');
  CALL er.survive_table('empty', 'fresh', 'part', '');
END $$;
SELECT v FROM fresh;

-- Each kind of key gives what SQL gives, in memory and spilled.
CREATE TABLE big AS
SELECT i, k - 1000 AS small, (k - 1000) * 9000000000000000 AS wide, k / 7.0 AS exact, md5(k::text) AS word,
       decode(repeat('00', k % 4) || repeat('01', k % 3), 'hex') AS bytes
FROM generate_series(1, 20000) i, abs(hashint4(i) % 2000) k;
CREATE FUNCTION agrees(key text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE result boolean;
BEGIN
  CALL er.survive_table('big', 'o', key, '(*): 1');
  EXECUTE format('SELECT ARRAY(SELECT i FROM o ORDER BY ctid) = ARRAY(SELECT max(i) FROM big GROUP BY %s ORDER BY %1$s)', key) INTO result;
  DROP TABLE o;
  RETURN result;
END $$;
CREATE VIEW checks AS
SELECT array_agg(agrees(key)) FROM unnest(ARRAY['small', 'wide', 'exact', 'word', 'bytes, small']) key;
TABLE checks;
SET er.work_mem = '64kB';
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
TABLE checks;

-- Privileges and row security hold.
CREATE ROLE regress_survive_user;
GRANT USAGE, CREATE ON SCHEMA survive_table TO regress_survive_user;
GRANT SELECT ON "My Input" TO regress_survive_user;
ALTER TABLE "My Input" ENABLE ROW LEVEL SECURITY;
CREATE POLICY first_only ON "My Input" USING (n = 1);
SET ROLE regress_survive_user;
SELECT winners('part');
CALL er.survive_table('big', 'o', 'small', '');
RESET ROLE;

-- A failed call leaves no table.
CALL er.survive_table('absent', 'o', 'small', '');
CALL er.survive_table('big', 'fresh', 'small', '');
CALL er.survive_table('big', 'o', 'smal', '');
CALL er.survive_table('big', 'o', '', '');
CALL er.survive_table('big', 'o', 'small', NULL);
CALL er.survive_table('big', 'o', 'small', 'small: max');
CALL er.survive_table('big', 'o', 'small', '', order_by => 'wrd');
CALL er.survive_table('big', 'o', 'small', '', order_by => 'i + 1');
CALL er.survive_table('big', 'o', 'small', '', order_by => 'i; DROP TABLE big; SELECT');
CALL er.survive_table('big', 'o', 'small', 'i: 1 / c.small > 0');
SELECT to_regclass('o');

SET client_min_messages = warning;
DROP SCHEMA survive_table CASCADE;
DROP ROLE regress_survive_user;
