-- er.report and er.graph: their figures, and that users' text stays text.
SET client_min_messages = warning;
\set SHOW_CONTEXT never
CREATE SCHEMA report;
SET search_path = report;
\set entity '<i>"p"&'
\pset format unaligned
\pset tuples_only on

-- The page's tiles, bars, legends and notes as text, without what depends on the clock.
CREATE FUNCTION figures(page text) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT figure
  FROM regexp_split_to_table(regexp_replace(split_part(page, '<body>', 2), '<h2>Step times.*?</section>', ''), E'\n') line,
       regexp_replace(line, '<h1>.*?</p>', '') without_header, regexp_replace(without_header, '</h2><p>.*?</p>', ':') without_about,
       btrim(regexp_replace(regexp_replace(without_about, '<title>(.*?)</title>', '[\1]', 'g'), '(<[^>]*>)+', ' ', 'g')) figure
  WHERE figure <> '' AND figure NOT LIKE 'Time %'
$$;

CREATE TABLE crm (id integer, name text, "<u>" text, age integer);
INSERT INTO crm VALUES (1, 'Ana', 'a', 30), (2, 'Bo', 'b', NULL), (3, 'Cy', 'c', 50), (4, 'Di', 'd', -1), (NULL, 'Ed', 'e', 1);
CREATE TABLE web (id text, name text, "<u>" text);
INSERT INTO web VALUES ('">1', E'<script>"Ana" & \\N\n\\', 'a'), ('2', 'A', 'a'), ('3', '', 'z');
CALL er.create_entity(:'entity', 'crm', exclude => 'id');
CALL er.add_source(:'entity', 'crm', 'crm', key => 'id');
CALL er.add_source(:'entity', '<s>', 'web', key => 'id');
CALL er.add_check(:'entity', '<q>', 'age >= 0');
CALL er.add_match_rule(:'entity', '<em>', '"<u>"');
CALL er.set_survivorship(:'entity', 'name: longest');
SELECT figures(er.report(:'entity'));

-- 8 rows, of which 2 are rejected, make 4 golden records with 3 names, 4 codes and 2 ages.
CALL er.run(:'entity', '2024-01-01');
SELECT figures(er.report(:'entity'));
SELECT substring(er.report(:'entity') FROM '<h1>.*</h1>');
SELECT label[1] FROM regexp_matches(substring(er.report(:'entity') FROM 'Step times.*?</section>'), '<span>(.*?)</span>', 'g') label
WHERE label[1] ~ '^(stage|merge|survive)';
SELECT regexp_replace(line, '</?(table|tr|td|font)[^>]*>', '', 'g')
FROM :"entity".xref, string_to_table(replace(er.graph(:'entity', global_id), '</td>', ' '), E'\n') line
WHERE (source_name, source_key) = ('crm', '1') AND line LIKE '%label=%';

-- A merge of two IDs, a new value, a delete, and an override.
SELECT er.report(:'entity', 1) AS first_page \gset
UPDATE crm SET "<u>" = 'b' WHERE id = 3;
UPDATE crm SET age = 31 WHERE id = 1;
DELETE FROM web WHERE id = '3';
DELETE FROM crm WHERE id IS NULL;
CALL er.run(:'entity', '2024-01-02');
SELECT global_id AS id FROM :"entity".xref WHERE (source_name, source_key) = ('crm', '2') \gset
CALL er.override(:'entity', :id, 'name', '<del>', comment => '<ins>');
SELECT figures(er.report(:'entity', 2));
SELECT figure FROM figures(er.report(:'entity')) figure WHERE figure LIKE '%overrides%';
SELECT er.report(:'entity', 1) = :'first_page' AS stays_as_it_was;

-- A failed batch shows its error. No page has an element but the report's own, or refers to anything outside.
CALL er.run(:'entity', '<a>');
SELECT figure FROM figures(er.report(:'entity')) figure WHERE figure LIKE 'Nothing changed%';
SELECT string_agg(DISTINCT tag[1] COLLATE "C", ' ' ORDER BY tag[1] COLLATE "C")
FROM generate_series(1, 4) batch, regexp_matches(er.report(:'entity', batch), '<(\w+)', 'g') tag;
SELECT bool_or(er.report(:'entity', batch) ~ 'href|src=|url\(|@import|://') FROM generate_series(1, 4) batch;

CALL er.prune_history(:'entity', 2);
SELECT count(*) FROM figures(er.report(:'entity', 1)) figure WHERE figure LIKE '%was pruned%';
SELECT er.report(:'entity', 5);
SELECT er.report(NULL);
SELECT er.graph(:'entity', 99);

CALL er.drop_entity(:'entity');
DROP SCHEMA report CASCADE;
