-- Casting from text, violations and rejects, and their retry.
\i test/support/hub.sql
CREATE TYPE tier AS ENUM ('gold', 'silver');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE shape (code varchar(3), n int, amount numeric(6, 2), ratio real, born date, at timestamptz, ok boolean, tier tier,
                    rank positive, tags text[], label name);
CREATE TABLE a (id text, code text, n text, amount text, ratio text, born text, at text, ok text, tier text, rank text, tags text,
                label text);
CALL er.create_entity('party', 'shape');
CALL er.add_source('party', 'a', 'a', 'id');
INSERT INTO a VALUES
  ('good', 'abc', ' 12 ', '1.50', '0.5', '2024-03-04', '2024-03-04 10:00+02', 'Yes', 'gold', '1', '{a,b}', 'x'),
  ('also', 'é', '12.0', '-1e2', '1e-3', '4 March 2024', '2024-03-04T10:00', 'f', ' silver', '+2', '{}', ' y '),
  ('blank', '', ' ', '', '', ' ', '', '', '', '', '', ''),
  ('bad', 'abcd', '1.5', '1,5', '1e99', '04/03/2024', 'now', 'maybe', 'Gold', '0', 'a,b', repeat('x', 64)),
  ('cut', NULL, '3000000000', '1.505', NULL, '2024-03-04 10:30', '24-03-04', NULL, NULL, NULL, NULL, NULL),
  ('doubt', NULL, '1.000', NULL, NULL, '45355', NULL, NULL, NULL, '1.23457E+8', NULL, NULL);
SET client_min_messages = notice;
CALL er.run('party');
SET client_min_messages = warning;
SELECT source_key, code, n, amount, ratio, born, at, ok, tier, rank, tags, label FROM party.records ORDER BY 1;
\pset format unaligned
SELECT source_key, message FROM party.violations ORDER BY 1, message COLLATE "C";
\pset format aligned
SELECT tables_written_by($$CALL er.run('party')$$);
-- A violation goes when its value is mended, and with its record.
DELETE FROM a WHERE id IN ('bad', 'doubt');
UPDATE a SET n = NULL, amount = NULL, born = NULL, at = NULL WHERE id = 'cut';
CALL er.run('party');
SELECT count(*) FROM party.violations;
CALL er.drop_entity('party');

-- Typed columns are not cut short either.
CREATE TABLE typed AS SELECT 1 AS id, 'abcd'::varchar(9) AS code, 1.5 AS n, 1.005::float8 AS amount, timestamp '2024-03-04 10:30' AS born
                      UNION ALL SELECT 2, 'abc', 2.0, 1.25, '2024-03-04';
CALL er.create_entity('party', 'shape');
CALL er.add_source('party', 'a', 'typed', 'id');
CALL er.run('party');
SELECT source_key, code, n, amount, born, (SELECT count(*) FROM party.violations v WHERE v.source_key = r.source_key) AS violations
FROM party.records r ORDER BY 1;
CALL er.drop_entity('party');

-- A message names the attribute's own type.
CREATE TABLE kinds (small smallint, n int, big bigint, rank positive, born date);
CREATE VIEW words AS
SELECT word AS id, word AS small, word AS n, word AS big, word AS rank, word AS born FROM unnest('{many, 1e999999}'::text[]) word;
CALL er.create_entity('party', 'kinds');
CALL er.add_source('party', 'a', 'words', 'id');
CALL er.run('party');
SELECT substring(message FROM '^\w+') AS attribute, string_agg(substring(message FROM 'for type (\w+)'), ' ') AS types
FROM party.violations GROUP BY 1 ORDER BY 1;
CALL er.drop_entity('party');

-- on_bad_value => 'reject' keeps the row out. That is no delete: its record keeps the last good version.
CREATE TABLE b (id text, code text, born text);
CALL er.create_entity('party', 'shape');
CALL er.add_source('party', 'b', 'b', 'id', on_bad_value => 'reject');
CREATE VIEW outcome AS
SELECT source_key, born, record_state, source_row FROM party.records FULL JOIN party.rejects USING (source_key) ORDER BY 1;
INSERT INTO b VALUES ('1', 'a', '2000-01-02'), ('2', 'b', '2000-01-02');
CALL er.run('party');
UPDATE b SET born = '03/04/2001' WHERE id = '1';
INSERT INTO b VALUES ('3', 'c', '05/06/2002'), ('4', 'd', 'never');
CALL er.run('party');
TABLE outcome;
SELECT tables_written_by($$CALL er.run('party')$$);
-- A full load that no longer has the row supersedes its reject.
DELETE FROM b WHERE id = '4';
CALL er.run('party');
SELECT source_key FROM party.rejects ORDER BY 1;

-- A delta's rejects are kept though the landing table is emptied, and come in once the cause is mended.
CALL er.add_source('party', 'b', 'b', 'id', on_bad_value => 'reject', load => 'delta');
TRUNCATE b;
CALL er.run('party');
SELECT source_key FROM party.rejects ORDER BY 1;
CALL er.add_source('party', 'b', 'b', 'id', on_bad_value => 'reject', load => 'delta', date_order => 'mdy');
CALL er.run('party');
TABLE outcome;

-- So does a value that was let in as NULL. Until then, a stricter source withholds its record.
CALL er.add_source('party', 'b', 'b', 'id', load => 'delta');
INSERT INTO b VALUES ('5', 'e', '25/12/2003');
CALL er.run('party');
TRUNCATE b;
CALL er.add_source('party', 'b', 'b', 'id', load => 'delta', on_bad_value => 'reject');
CALL er.run('party');
SELECT *, ids() FROM outcome WHERE source_key = '5';
CALL er.add_source('party', 'b', 'b', 'id', load => 'delta', date_order => 'dmy');
CALL er.run('party');
SELECT *, ids() FROM outcome WHERE source_key = '5';

-- A record that new rules let back in brings its child rows, though their source is not read.
CREATE TABLE notes AS SELECT 1 AS id, '5' AS owner, 'a note' AS note;
CALL er.add_dataset('party', 'note', 'notes', exclude => 'id, owner');
CALL er.add_source('party', 'b', 'notes', 'id', dataset => 'note', parent_key => 'owner');
CALL er.add_check('party', 'no e', $$code <> 'e'$$);
CALL er.run('party');
CALL er.drop_rule('party', 'no e');
CALL er.enable_source('party', 'b', false);
CALL er.run('party');
SELECT global_id, note FROM party.golden_note;
CALL er.enable_source('party', 'b', true);

-- The longest key
INSERT INTO b VALUES (repeat('k', 1000)), (repeat('k', 1001));
CALL er.run('party');
SELECT max(length(source_key)) FROM party.xref;
SELECT rule, message FROM party.rejects;
CALL clean_up();
