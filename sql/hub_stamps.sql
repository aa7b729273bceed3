-- Stored data follows all that it was made from: dropped parts of the entity, types and functions.
\i test/support/hub.sql
\pset tuples_only on
\pset format unaligned
CREATE TABLE staff AS SELECT i AS id, 'n' || i AS name, 1 AS boss FROM generate_series(1, 100) i;
CREATE TABLE desks AS SELECT i AS id, i AS holder, 'room ' || i AS room FROM generate_series(1, 100) i;
CREATE PROCEDURE add_desks() LANGUAGE sql AS $$
  CALL er.add_dataset('party', 'desk', 'desks', exclude => 'id, holder');
  CALL er.add_source('party', 's', 'desks', 'id', dataset => 'desk', parent_key => 'holder');
$$;
CREATE PROCEDURE drop_and_add() LANGUAGE sql AS $$
  CALL er.drop_rule('party', 'r');
  CALL er.drop_column('party', 'boss');
  CALL er.add_column('party', 'boss', 'int');
  CALL er.add_reference('party', 'r', 'boss', 'party', on_error => 'warn');
  CALL er.drop_dataset('party', 'desk');
  CALL add_desks();
$$;
CREATE FUNCTION filled() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT format('%s bosses, %s references, %s desks, %s faults', count(boss), count(r_global_id),
                        (SELECT count(room) FROM party.golden_desk), (SELECT count(*) FROM er.verify('party')))
          FROM party.golden);
END $$;
CALL er.create_entity('party', 'staff', exclude => 'id');
CALL er.add_source('party', 's', 'staff', 'id');
CALL er.add_reference('party', 'r', 'boss', 'party', on_error => 'warn');
CALL add_desks();
CALL er.run('party');

-- What is dropped and added again is filled again, also after a rollback or a reapply.
CALL er.drop_rule('party', 'r');
CALL er.add_reference('party', 'r', 'boss', 'party', on_error => 'warn');
CALL er.run('party');
SELECT filled();
CALL drop_and_add();
CALL er.run('party');
SELECT filled();
CALL er.rollback('party', to_batch => 1);
CALL er.run('party');
SELECT filled();
CALL drop_and_add();
CALL er.reapply('party');
CALL er.run('party');
SELECT filled();
SELECT tables_written_by($$CALL er.run('party')$$);

-- A rebuild mends the key index, though no record has changed.
CALL er.add_match_rule('party', 'name', 'name');
CALL er.run('party');
TRUNCATE party.er_key_index;
CALL er.run('party', rebuild => true);
DELETE FROM party.er_key_index WHERE segment = 0 RETURNING length(content) / 8 - 1 AS entries;
SELECT tables_written_by($$CALL er.run('party', rebuild => true)$$);
SELECT tables_written_by($$CALL er.run('party', rebuild => true)$$);

-- A renamed label shows wherever its enum is, and still matches.
CREATE TYPE tier AS ENUM ('gold', 'silver');
CREATE DOMAIN grade AS tier;
CREATE TYPE card AS (tier tier, points int);
CREATE TABLE members AS
SELECT i AS id, i AS n, 'gold'::tier AS plain, '{gold}'::tier[] AS list, 'gold'::grade AS grade, '(gold,1)'::card AS card
FROM generate_series(1, 100) i;
SELECT format($$CREATE TABLE %1$I (%2$I text); CALL er.create_entity(%1$L, %1$L); CALL er.add_source(%1$L, 's', 'members', 'id');
                CALL er.create_entity(%3$L, 'members', exclude => %4$L); CALL er.add_source(%3$L, 's', 'members', 'id');
                CALL er.add_match_rule(%3$L, 'm', %5$L)$$,
              'text_' || name, name, 'key_' || name, 'id, ' || array_to_string(array_remove(names, name), ','), 'n, ' || name) AS script
INTO scripts FROM (VALUES ('{plain, list, grade, card}'::text[])) v (names), unnest(names) name;
DO $$ DECLARE s text; BEGIN FOR s IN TABLE scripts LOOP EXECUTE s; END LOOP; END $$;
CREATE PROCEDURE run_all() LANGUAGE plpgsql AS $$
DECLARE
  name text;
BEGIN
  FOR name IN SELECT entity FROM er.entities WHERE entity ~ '^(text|key)_' LOOP
    CALL er.run(name);
  END LOOP;
END $$;
CALL run_all();
ALTER TYPE tier RENAME VALUE 'gold' TO 'premium';
INSERT INTO members SELECT 101, n, plain, list, grade, card FROM members WHERE id = 1;
CALL run_all();
SELECT DISTINCT plain FROM text_plain.golden UNION ALL SELECT DISTINCT list FROM text_list.golden
UNION ALL SELECT DISTINCT grade FROM text_grade.golden UNION ALL SELECT DISTINCT card FROM text_card.golden;
SELECT (SELECT count(*) FROM key_plain.golden), (SELECT count(*) FROM key_list.golden),
       (SELECT count(*) FROM key_grade.golden), (SELECT count(*) FROM key_card.golden);
ALTER TYPE card ADD ATTRIBUTE note text;
CALL run_all();
SELECT DISTINCT card FROM text_card.golden;

-- A value that its type has come to accept is loaded.
CREATE DOMAIN small AS int CONSTRAINT bound CHECK (VALUE < 10);
CREATE TABLE offers AS SELECT '1' AS id, 'bronze' AS tier, '11' AS size;
CREATE TABLE typed (tier tier, size small);
CALL er.create_entity('offer', 'typed');
CALL er.add_source('offer', 's', 'offers', 'id', max_rejected => 1);
CALL er.run('offer');
ALTER TYPE tier ADD VALUE 'bronze';
CALL er.run('offer');
SELECT tier, size FROM offer.golden;
ALTER DOMAIN small DROP CONSTRAINT bound;
CALL er.run('offer');
SELECT tier, size FROM offer.golden;

-- A replaced function takes effect in every kind of rule, however it is called.
CREATE TABLE words (id int, word text, mapped text, cleansed text, finished text);
INSERT INTO words (id, word) VALUES (1, 'ab'), (2, 'ac');
CREATE SCHEMA aside;
CREATE FUNCTION aside."Stem"(text) RETURNS text IMMUTABLE RETURN $1;
CREATE FUNCTION stem(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN aside."Stem"($1); END';
CREATE FUNCTION alike(text, text) RETURNS boolean IMMUTABLE RETURN STEM($1) = STEM($2);
CREATE OPERATOR === (FUNCTION = alike, LEFTARG = text, RIGHTARG = text);
CALL er.create_entity('by_key', 'words', exclude => 'id');
CALL er.add_source('by_key', 's', 'words', 'id', mapping => 'stem(word) AS mapped');
CALL er.add_match_rule('by_key', 'm', 'stem(word)');
CALL er.create_entity('by_pair', 'words', exclude => 'id');
CALL er.add_source('by_pair', 's', 'words', 'id');
CALL er.add_match_rule('by_pair', 'm', 'length(word)', condition => 'a.word === b.word');
CALL er.create_entity('by_rules', 'words', exclude => 'id');
CALL er.add_source('by_rules', 's', 'words', 'id', load => 'delta');
CALL er.add_cleanser('by_rules', 'early', 'cleansed', 'stem(word)');
CALL er.add_cleanser('by_rules', 'late', 'finished', 'stem(word)', phase => 'golden');
CALL er.add_check('by_rules', 'long', 'false', severity => 'warn', applies_when => 'length(stem(word)) < 2');
CALL er.run('by_key');
CALL er.run('by_pair');
CALL er.run('by_rules');
SELECT ids('by_key'), ids('by_pair');
CREATE OR REPLACE FUNCTION aside."Stem"(text) RETURNS text IMMUTABLE RETURN left($1, 1);
CALL er.run('by_key');
CALL er.run('by_pair');
CALL er.run('by_rules', sources => '');
SELECT ids('by_key'), ids('by_pair'), (SELECT mapped FROM by_key.golden);
SELECT cleansed, finished, (SELECT count(*) FROM by_rules.violations) FROM by_rules.golden;
-- Other functions do not count.
CREATE FUNCTION unrelated(text) RETURNS text RETURN $1;
SELECT tables_written_by($$CALL er.run('by_pair')$$, 'by_pair');
DROP SCHEMA aside CASCADE;
-- A label that a cleanser has replaced follows a renaming, though its row never comes again. So does a rejected row's.
CREATE TYPE shade AS ENUM ('red', 'green', 'blue');
CREATE TABLE paints (id int, shade shade, litres int, mix shade[]);
INSERT INTO paints VALUES (1, 'red', 1, '{green,NULL,red}'), (2, 'green', 1, NULL), (3, 'red', 0, NULL);
CALL er.create_entity('paint', 'paints', exclude => 'id');
CALL er.add_source('paint', 's', 'paints', 'id', load => 'delta', max_rejected => 1);
CALL er.add_cleanser('paint', 'all_blue', 'shade', $$'blue'::shade$$);
CALL er.add_cleanser('paint', 'unmixed', 'mix', 'NULL::shade[]');
CALL er.add_check('paint', 'filled', 'litres > 0');
CALL er.run('paint');
TRUNCATE paints;
ALTER TYPE shade RENAME VALUE 'red' TO 'deep "red"';
ALTER TYPE shade RENAME VALUE 'green' TO 'red';
ALTER TYPE shade ADD VALUE 'white' BEFORE 'red';
CALL er.run('paint');
CREATE VIEW shades AS SELECT string_agg(shade::text, ', ' ORDER BY source_key), (SELECT count(*) FROM paint.violations) FROM paint.records;
TABLE shades;
ALTER TYPE shade RENAME VALUE 'red' TO 'lime';
CALL er.drop_rule('paint', 'all_blue');
CALL er.drop_rule('paint', 'filled');
CALL er.drop_rule('paint', 'unmixed');
CALL er.reapply('paint');
TABLE shades;
SELECT mix FROM paint.records WHERE source_key = '1';
DROP VIEW shades;
CALL clean_up();
