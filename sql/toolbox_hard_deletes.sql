-- er.detect_hard_deletes
CREATE SCHEMA toolbox_hard_deletes;
SET search_path = toolbox_hard_deletes;
\pset null ~

CREATE TABLE landing (id int PRIMARY KEY, name text, state char(1) DEFAULT 'A', ended date);
CREATE TABLE previous (LIKE landing);
CREATE VIEW shown AS SELECT id, name, state, ended = current_date AS ended_today FROM landing ORDER BY id;

-- Day 1 has nothing to compare with. On day 2 Bob has gone, and a second call adds nothing.
INSERT INTO landing VALUES (1, 'Ann'), (2, 'Bob'), (3, 'Cy');
CALL er.detect_hard_deletes('landing', 'previous', 'id', 'state', 'D', refresh_previous => true);
TRUNCATE landing;
INSERT INTO landing VALUES (1, 'Anne'), (3, 'Cy'), (4, 'Di');
CALL er.detect_hard_deletes('landing', 'previous', 'id', 'state', 'D', 'ended');
CALL er.detect_hard_deletes('landing', 'previous', 'id', 'state', 'D', 'ended', refresh_previous => true);
TABLE shown;
SELECT * FROM previous ORDER BY id;

-- Bob is reported once, even if the user copies the flagged rows to the previous table.
INSERT INTO previous SELECT * FROM landing WHERE state = 'D';
DELETE FROM landing WHERE id IN (2, 3);
DO $$
DECLARE n bigint;
BEGIN
  CALL er.detect_hard_deletes('landing', 'previous', 'id', 'state', 'D', flagged => n);
  RAISE NOTICE 'flagged %', n;
END $$;
TABLE shown;

-- Other names, orders and types; a key with a NULL part; generated columns; triggers; a flag that is a number.
CREATE TABLE "Old Rows" ("Note" text, gone int, "Part" smallint, id int, only_here int, twice int, line int);
ALTER TABLE "Old Rows" DROP gone;
INSERT INTO "Old Rows" VALUES ('stays', NULL, 1, 0, 0, 1), (repeat('long', 99999), 7, 1, 0, 0, 2), ('no key', NULL, NULL, 0, 0, 3);
CREATE TABLE "New Rows" (id bigint, part int, note text, "State's" int, twice bigint GENERATED ALWAYS AS (id * 2) STORED,
                         line int GENERATED ALWAYS AS IDENTITY, origin text DEFAULT 'default', at timestamptz);
INSERT INTO "New Rows" (id, note) VALUES (1, 'stays');
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'part %', NEW.part; RETURN NEW; END $$;
CREATE TRIGGER announce BEFORE INSERT ON "New Rows" FOR EACH ROW EXECUTE FUNCTION announce();
BEGIN;
CALL er.detect_hard_deletes('"New Rows"', '"Old Rows"', 'id, part', '"State''s"', -1, 'at', true);
SELECT id, part, length(note), "State's", twice, line, origin, at = now() AS now FROM "New Rows" ORDER BY line;
COMMIT;
TABLE "Old Rows";

-- The guard: no usable row, or over 100 rows and over a tenth.
CREATE TABLE big AS SELECT i::text AS id, false AS deleted FROM generate_series(1, 20000) i;
CREATE TABLE part (LIKE big);
CREATE PROCEDURE land(previous_rows int, landed_rows int, skip_guard boolean = false, INOUT flagged bigint = NULL)
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE OR REPLACE VIEW before AS SELECT * FROM big WHERE id::int <= %s', previous_rows);
  TRUNCATE part;
  INSERT INTO part SELECT * FROM big WHERE id::int <= landed_rows UNION ALL VALUES (NULL, false), (' ', false);
  CALL er.detect_hard_deletes('part', 'before', 'id', 'deleted', true, skip_guard => skip_guard, flagged => flagged);
END $$;
\set SHOW_CONTEXT never
CALL land(3, 0);
CALL land(101, 1);
CALL land(102, 1);
CALL land(2000, 1800);
CALL land(2000, 1799);
SET er.work_mem = '64kB';
CALL land(20000, 5000, skip_guard => true);
SELECT min(id::int), max(id::int), count(DISTINCT id) FROM part WHERE deleted;

CREATE ROLE regress_deletes_user;
GRANT USAGE ON SCHEMA toolbox_hard_deletes TO regress_deletes_user;
GRANT SELECT ON landing, previous TO regress_deletes_user;
SET ROLE regress_deletes_user;
CALL er.detect_hard_deletes('landing', 'previous', 'id', 'state', 'D');
RESET ROLE;

CREATE VIEW disguised AS TABLE landing;
CALL er.detect_hard_deletes('landing', 'landing', 'id', 'state', 'D');
CALL er.detect_hard_deletes('landing', 'disguised', 'id', 'state', 'D', refresh_previous => true);
CALL er.detect_hard_deletes('landing', 'previous', 'id', 'stat', 'D');
CALL er.detect_hard_deletes('landing', 'previous', 'id', 'id', 0);
CALL er.detect_hard_deletes('landing', 'previous', 'id', 'state', NULL);
CALL er.detect_hard_deletes('landing', 'previous', 'id', 'state', 'deleted');
CALL er.detect_hard_deletes('landing', 'previous', 'id', 'state', 'D', 'state');
CALL er.detect_hard_deletes('landing', 'big', 'id', 'state', 'D');
SELECT count(*) AS as_before FROM landing;

SET client_min_messages = warning;
DROP SCHEMA toolbox_hard_deletes CASCADE;
DROP ROLE regress_deletes_user;
