-- No setting of the caller's changes a result.
\i test/support/hub.sql
CREATE TABLE a (day date, at timestamptz, ratio float8, raw bytea, span interval, born text, seen text, email text, note text, n int);
CREATE TABLE homes (id int, day date, at timestamptz, ratio float8, raw bytea, span interval, street text);
CREATE TABLE shape (at text, ratio text, raw text, span text, born date, seen timestamptz, email text, note text, n int);
CREATE FUNCTION tidy(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';
CREATE SCHEMA decoy;
CREATE TABLE decoy.a (LIKE a);
CREATE TABLE decoy.golden ();
CREATE FUNCTION decoy.tidy(text) RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT 'same'$$;
CREATE FUNCTION decoy.lower(text) RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT 'same'$$;
CREATE TEMP TABLE xref ();

CREATE PROCEDURE set_up(entity text) LANGUAGE sql AS $$
  CALL er.create_entity(entity, 'shape');
  CALL er.add_dataset(entity, 'home', 'homes', exclude => 'id, day, at, ratio, raw, span');
  CALL er.add_source(entity, 'a', 'a', 'day, at, ratio, raw, span', date_order => 'dmy', updated_column => 'seen');
  CALL er.add_source(entity, 'a', 'homes', 'id', dataset => 'home', parent_key => 'day, at, ratio, raw, span');
  CALL er.add_match_rule(entity, 'email', 'tidy(email)', max_shared => 4);
  CALL er.add_match_rule(entity, 'day', 'seen::date, n', condition => 'a.born < b.born');
  CALL er.add_match_rule(entity, 'doubt', 'n, born', review => true);
  CALL er.add_conflict_rule(entity, 'n', 'n');
  CALL er.set_survivorship(entity, 'note: longest; email: c.seen > "2024-01-15 03:00" THEN latest(seen); (at, span): shortest');
$$;
CALL set_up('plain');
CALL set_up('odd');
CALL set_up('small');

CREATE PROCEDURE each_does(call text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format(call, 'plain');
  SET LOCAL er.work_mem = '64kB';
  SET LOCAL er.batch_size = 1;
  SET LOCAL er.threads = 1;
  EXECUTE format(call, 'small');
  RESET er.work_mem;
  RESET er.batch_size;
  SET LOCAL DateStyle = 'SQL, MDY';
  SET LOCAL IntervalStyle = 'iso_8601';
  SET LOCAL TimeZone = 'Pacific/Auckland';
  SET LOCAL extra_float_digits = -5;
  SET LOCAL bytea_output = 'escape';
  SET LOCAL quote_all_identifiers = on;
  SET LOCAL search_path = decoy, pg_catalog;
  EXECUTE format(call, 'odd');
END $$;

CREATE FUNCTION differences(OUT relation text, OUT has_rows boolean, OUT odd bigint, OUT small bigint) RETURNS SETOF record LANGUAGE plpgsql AS $$
BEGIN
  FOREACH relation IN ARRAY '{records, xref, golden, golden_home, lineage, changes, rejects, violations, reviews, common_keys}'::text[] LOOP
    EXECUTE format('SELECT EXISTS (TABLE plain.%1$I),
      (SELECT count(*) FROM ((TABLE plain.%1$I EXCEPT ALL TABLE odd.%1$I) UNION ALL (TABLE odd.%1$I EXCEPT ALL TABLE plain.%1$I)) d),
      (SELECT count(*) FROM ((TABLE plain.%1$I EXCEPT ALL TABLE small.%1$I) UNION ALL (TABLE small.%1$I EXCEPT ALL TABLE plain.%1$I)) d)',
      relation) INTO has_rows, odd, small;
    RETURN NEXT;
  END LOOP;
END $$;

INSERT INTO a
SELECT date '2024-01-01' + i % 50, timestamptz '2024-01-01' + i * interval '7 hours', i / 7.0, int4send(i), i * interval '1 day 5 min',
       CASE i % 100 WHEN 0 THEN 'never' ELSE format('%s/%s/1990', 1 + i % 12, 1 + i % 7) END, format('%s/01/2024 %s:30', 1 + i % 28, i % 24),
       'E' || i * i % 1201, repeat(md5(i::text), 1 + i % 5), nullif(i % 90, i % 4)
FROM generate_series(1, 3000) i;
INSERT INTO a SELECT day, at, ratio, raw, span, born, seen, 'twin' FROM a WHERE n = 7;
INSERT INTO homes SELECT row_number() OVER (ORDER BY at), day, at, ratio, raw, span, left(note, 2) FROM a WHERE n > 40;
CALL each_does($$CALL er.run(%L, as_of => '2024-02-03 04:00')$$);
UPDATE a SET email = 'e1', n = NULL WHERE ratio < 3;
DELETE FROM a WHERE ratio > 425;
CALL each_does($$CALL er.run(%L, as_of => timestamp '2024-02-04 04:00')$$);
CALL each_does($$CALL er.override(%L, 30, 'seen', '2024-05-06 07:00')$$);
CALL each_does($$CALL er.rollback(%L, 1, force => true)$$);
CALL each_does($$CALL er.run(%L, as_of => date '2024-02-05')$$);
CALL each_does($$CALL er.override(%L, 30, 'at', timestamptz '2024-05-06 07:00+00')$$);
SELECT * FROM differences();
SELECT source_key, at, ratio, raw, span, born, seen FROM odd.records WHERE raw = '\x00000001' \gx
SELECT DISTINCT as_of FROM odd.batches ORDER BY 1;
SELECT count(*) FROM er.verify('small');
-- A call leaves the caller's settings as they were.
SET DateStyle = German;
CALL er.run('odd');
SELECT current_setting('DateStyle'), current_setting('search_path');
RESET DateStyle;

-- Nor does a setting of text search, of another extension or of an application.
CREATE EXTENSION pg_trgm;
CREATE TABLE firms (id int, name text, stems text, tag text);
INSERT INTO firms (id, name) VALUES (1, 'Acme Holdings'), (2, 'The Acme Holding');
CALL er.create_entity('firm', 'firms', exclude => 'id');
CALL er.add_source('firm', 's', 'firms', 'id');
CALL er.add_cleanser('firm', 'stems', 'stems', 'strip(to_tsvector(name))::text');
CALL er.add_cleanser('firm', 'tag', 'tag', $$nullif(current_setting('shop.tag', true), '')$$);
CALL er.add_match_rule('firm', 'alike', 'stems', condition => 'a.name % b.name');
SET default_text_search_config = 'simple';
SET pg_trgm.similarity_threshold = 0.9;
SET shop.tag = 'session';
CALL er.run('firm');
SELECT stems, tag, ids('firm') FROM firm.golden;
SELECT current_setting('pg_trgm.similarity_threshold') AS threshold, current_setting('shop.tag') AS tag;
-- A value for the whole database counts, and the next run follows a change of it.
ALTER DATABASE :"DBNAME" SET shop.tag = 'database';
CALL er.run('firm');
SELECT tag FROM firm.golden;
ALTER DATABASE :"DBNAME" RESET shop.tag;

-- A literal may not read the clock either.
CALL fails($$CALL er.add_match_rule('plain', 'm', 'n', condition => 'a.born < ''today''')$$);
CALL fails($$CALL er.add_match_rule('plain', 'm', 'seen - '' NOW ''::text::timestamptz')$$);
CALL fails($$CALL er.add_match_rule('plain', 'm', 'born <@ ''[yesterday,)''::daterange')$$);
CALL fails($$CALL er.set_survivorship('plain', 'email: c.seen > "tomorrow" THEN longest')$$);
CALL er.add_match_rule('plain', 'm', 'n', condition => $$a.note <> 'today' AND a.born < 'infinity'$$);
DROP SCHEMA decoy CASCADE;
CALL clean_up();
