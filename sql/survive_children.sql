-- Child datasets (distinct, all, best, end dates) and the lineage of all that is published.
CREATE SCHEMA survive_children;
SET search_path = survive_children;
SET DateStyle = ISO;
SET client_min_messages = warning;
\pset null ~
\set SHOW_CONTEXT never

CREATE TABLE people (id int, tax text, name text, city text);
CREATE TABLE phones (id int, person int, kind text, number numeric, ends date);
INSERT INTO people VALUES (1, 'A', 'Ann', NULL), (2, 'A', 'Anna', 'Ayr'), (3, 'B', 'Bo', NULL);
INSERT INTO phones VALUES (1, 1, 'home', 11, NULL), (2, 2, 'home', 11.0, NULL), (3, 2, 'home', 12, '2024-02-01'),
  (4, 1, NULL, 13, 'infinity'), (5, 3, 'work', 14, '2024-01-01'), (6, 3, 'home', 11, NULL);
CALL er.create_entity('family', 'people', exclude => 'id');
CALL er.add_source('family', 'a', 'people', 'id');
CALL er.add_match_rule('family', 'tax', 'tax');
CALL er.add_dataset('family', 'phones', 'phones', exclude => 'id, person', end_date_column => 'ends');
CALL er.add_source('family', 'a', 'phones', 'id', dataset => 'phones', parent_key => 'person');
CREATE VIEW shown AS
SELECT tax, kind, number, p.batch_id FROM family.golden_phones p LEFT JOIN family.golden USING (global_id) ORDER BY 1, 2, 3, 4;

-- distinct: 11 and 11.0 are one, within an entity. Phone 14 ends on this very day.
CALL er.run('family', '2024-01-01');
TABLE shown;
-- all: only the row that was left out is written.
CALL er.set_survivorship('family', dataset => 'phones', keep => 'all');
CALL er.run('family', '2024-01-01');
TABLE shown;
-- best: NULL is a group too. When the best has ended, the next takes its place.
CALL er.set_survivorship('family', 'number: max', 'phones', 'best', 'kind');
CALL er.run('family', '2024-01-31 23:59:59');
SELECT tax, kind, number FROM shown;
CALL er.run('family', '2024-02-01');
SELECT tax, kind, number FROM shown;
SELECT relation, change FROM family.changes WHERE batch_id = 4;
SELECT count(*) AS as_it_was FROM family.golden_phones_as_of(3) WHERE number = 12;
-- Without group_by there is one row for an entity. A group keeps its name where no rule fires.
CALL er.set_survivorship('family', '(*): max(number)', 'phones', 'best');
CALL er.run('family', '2024-02-01');
SELECT tax, kind, number FROM shown;
CALL er.set_survivorship('family', '*: c.number > 12', 'phones', 'best', 'kind');
CALL er.run('family', '2024-02-01');
SELECT tax, kind, number FROM shown;
SELECT * FROM family.lineage_phones ORDER BY global_id, source_key, attribute;

-- Lineage names the record and the rule that fired. A NULL has none.
CALL er.set_survivorship('family', $$ name: shortest;  -- fallback
                                      name: c.city = 'Ayr' $$);
CALL er.run('family', '2024-02-01');
SELECT * FROM family.lineage ORDER BY global_id, attribute;

-- A delete that is staged but not yet merged takes its child rows with it.
BEGIN;
CALL er.set_survivorship('family', dataset => 'phones', keep => 'all');
DELETE FROM people WHERE id = 1;
CALL er.stage('family', '2024-02-01');
CALL er.survive_records('family');
SELECT tax, kind, number FROM shown;
ROLLBACK;

RESET client_min_messages;
CALL er.set_survivorship('family', 'number: max', 'phones');
SET client_min_messages = warning;
CALL er.set_survivorship('family', '', 'phone');
CALL er.set_survivorship('family', '', 'phones', 'first');
CALL er.set_survivorship('family', '', 'phones', 'all', 'kind');
CALL er.set_survivorship('family', '', 'phones', 'best', 'knid');
CALL er.set_survivorship('family', 'name: longest', 'phones', 'best');
CALL er.set_survivorship('family', '', keep => 'all');
CALL er.add_dataset('family', 'other', 'phones', end_date_column => 'kind');
CALL er.add_dataset('family', 'other', 'phones', end_date_column => 'end');

-- Random days of merges, splits, deletes, moves and endings, against SQL. Small changes and large take different paths.
TRUNCATE people, phones;
INSERT INTO people SELECT i, i / 3, 'n' || i % 7, 'c' || nullif(i % 4, 0) FROM generate_series(1, 900) i;
INSERT INTO phones SELECT i, i % 900 + 1, 'k' || nullif(i % 3, 0), i % 4, CASE WHEN i % 41 = 0 THEN date '2024-03-01' + i % 30 END
FROM generate_series(1, 1300) i;
CALL er.set_survivorship('family', 'name: max; city: most_frequent_nonblank');
CALL er.set_survivorship('family', '(*): max(number)', 'phones', 'best', 'kind');
CALL er.add_dataset('family', 'every', 'phones', exclude => 'id, person', end_date_column => 'ends');
CALL er.add_dataset('family', 'Unlike', 'phones', exclude => 'id, person, ends');
CALL er.add_source('family', 'a', 'phones', 'id', dataset => 'every', parent_key => 'person');
CALL er.add_source('family', 'a', 'phones', 'id', dataset => 'Unlike', parent_key => 'person');
CALL er.set_survivorship('family', dataset => 'every', keep => 'all');

CREATE FUNCTION differences(a text, b text, OUT n bigint) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('SELECT count(*) FROM (((%s) EXCEPT ALL (%s)) UNION ALL ((%2$s) EXCEPT ALL (%1$s))) d', a, b) INTO n;
END $$;
CREATE VIEW owned AS SELECT global_id, phones.* FROM phones JOIN family.xref ON source_key = person::text;
CREATE VIEW current AS SELECT * FROM owned WHERE (ends <= (SELECT max(as_of AT TIME ZONE 'UTC') FROM family.batches)) IS NOT TRUE;
-- Each published value is that of the record that the lineage names, and each has one line there.
CREATE FUNCTION untrue_lineage(suffix text) RETURNS bigint LANGUAGE sql AS $$
  SELECT differences(
    format($q$SELECT global_id, key, value FROM family.%I g, jsonb_each(jsonb_strip_nulls(to_jsonb(g) - 'global_id' - 'batch_id'))$q$,
           'golden' || suffix),
    format('SELECT global_id, attribute, to_jsonb(r) -> attribute FROM family.%I JOIN family.%I r USING (source_name, source_key)',
           'lineage' || suffix, 'records' || suffix))
$$;
DO $$
DECLARE
  share int;
BEGIN
  FOR day IN 0..15 LOOP
    share := CASE WHEN day % 5 = 4 THEN 4 ELSE 300 END;
    UPDATE people SET tax = abs(hashint4(id + day)) % 300 WHERE hashint4(id * 100 + day) % share = 0;
    DELETE FROM people WHERE hashint4(id * 100 + day) % share = 1;
    INSERT INTO people SELECT i, i % 300, 'back' FROM generate_series(1, 900) i
    WHERE hashint4(i * 100 + day - 2) % 300 = 1 AND i NOT IN (SELECT id FROM people);
    UPDATE phones SET person = abs(hashint4(id + day)) % 900 + 1 WHERE hashint4(id * 100 + day) % share = 2;
    UPDATE phones SET number = day WHERE hashint4(id * 100 + day) % share = -1;
    DELETE FROM phones WHERE hashint4(id * 100 + day) % share = -2 OR person NOT IN (SELECT id FROM people);
    CALL er.run('family', date '2024-03-01' + 2 * day, skip_guard => 'a');
    ASSERT differences('SELECT global_id, kind, number, ends FROM family.golden_every',
                       'SELECT global_id, kind, number, ends FROM current') = 0, format('all, day %s', day);
    ASSERT differences('SELECT global_id, kind, number FROM family."golden_Unlike"',
                       'SELECT DISTINCT global_id, kind, number FROM owned') = 0, format('distinct, day %s', day);
    ASSERT differences('SELECT global_id, kind, number, ends FROM family.golden_phones',
                       'SELECT DISTINCT ON (global_id, kind) global_id, kind, number, ends FROM current
                        ORDER BY global_id, kind, number DESC, id::text COLLATE "C" DESC') = 0, format('best, day %s', day);
    ASSERT untrue_lineage('') + untrue_lineage('_phones') + untrue_lineage('_Unlike') = 0, format('lineage, day %s', day);
  END LOOP;
END $$;
SELECT count(*) > 500 AS rows_were_compared FROM current;

DROP SCHEMA survive_children CASCADE;
CALL er.drop_entity('family');
