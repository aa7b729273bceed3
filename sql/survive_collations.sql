-- Collations under which different bytes are equal, or sort differently. The other expected file is for a server without ICU.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i' AND collname = 'en-x-icu') AS lacks_icu \gset
\if :lacks_icu
\quit
\endif
CREATE SCHEMA survive_collations;
SET search_path = survive_collations;
CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE COLLATION dictionary (provider = icu, locale = 'en');
CREATE TABLE words (n int, loose text COLLATE any_case, sorted text COLLATE dictionary);
INSERT INTO words VALUES (1, 'abc', 'Zoe'), (2, 'ABC', 'adam'), (3, 'x', 'Émile'), (4, 'y', 'adam');
SELECT er.survive(w, 'sorted: max' ORDER BY n), er.most_frequent(loose), er.latest(loose, sorted) FROM words w;
CALL er.survive_table('words', 'by_loose', 'loose', 'n: min');
CALL er.survive_table('words', 'by_sorted', 'sorted', 'n: min');
SELECT ARRAY(SELECT n FROM by_loose) AS by_loose, ARRAY(SELECT n FROM by_sorted) AS by_sorted;

SET client_min_messages = warning;
DROP SCHEMA survive_collations CASCADE;
