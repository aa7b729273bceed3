-- Match rules: keys, conditions, common keys, conflicts, outside pairs, reviews, the order of links, and rulesets.
\i test/support/hub.sql
CREATE TABLE a (id int, given text, family text, phone text, tax text, age numeric);
CREATE TABLE b (LIKE a);
CREATE TABLE c (LIKE a);
CREATE TABLE pairs (source_a text, key_a int, source_b text, key_b int, score real);
CALL er.create_entity('party', 'a', exclude => 'id');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_source('party', 'b', 'b', 'id');
CALL er.add_source('party', 'c', 'c', 'id');

-- The clusters of a run after an edit, without their IDs.
CREATE FUNCTION after(edit text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE edit;
  CALL er.run('party', skip_guard => 'a, b, c');
  ASSERT NOT EXISTS (SELECT FROM er.verify('party'));
  RETURN (SELECT string_agg(cluster, '; ' ORDER BY cluster COLLATE "C")
          FROM regexp_split_to_table(regexp_replace(ids(), '\d+: ', '', 'g'), '; ') cluster);
END $$;
\pset format unaligned
\pset tuples_only on

-- Text ignores case, Unicode form and outer space, but not accents. A missing part never matches.
INSERT INTO a VALUES (1, 'Zoë', 'Groß'), (2, U&' ZOE\0308', 'GROSS '), (3, 'Zoe', 'Groß'), (4, 'Al', NULL), (5, 'Al', NULL),
                     (6, 'Al', ''), (7, 'Al', ' '), (8, U&'Zoe\0308', 'Groß'), (9, 'ZoëG', 'roß');
SELECT after($$CALL er.add_match_rule('party', 'name', 'given, family')$$);
SELECT after($$CALL er.add_match_rule('party', 'name', 'given, family', case_sensitive => true)$$);
SELECT after($$CALL er.add_match_rule('party', 'name', 'left(given, 2), length(family)')$$);
-- Other types compare by value.
SELECT after($$TRUNCATE a; INSERT INTO a (id, age) VALUES (1, 1.0), (2, 1.00), (3, 10); CALL er.add_match_rule('party', 'name', 'age')$$);

-- A condition holds either way round, and links chain.
TRUNCATE a;
INSERT INTO a (id, family, age) VALUES (1, 'Wu', 30), (2, 'Wu', 29), (3, 'Wu', 31), (4, 'Wu', 50), (5, 'Wu', NULL);
SELECT after($$CALL er.add_match_rule('party', 'name', 'family', condition => 'a.age = b.age + 1')$$);

-- A key that too many share links nothing, is listed and counted, and links again when it is rare again.
SELECT after($$CALL er.add_match_rule('party', 'name', 'family', max_shared => 5)$$);
INSERT INTO a (id, family) VALUES (6, 'WU');
SET client_min_messages = notice;
SELECT after('SELECT');
SET client_min_messages = warning;
SELECT rule, value, records FROM party.common_keys;
SELECT after('DELETE FROM a WHERE id = 1');
SELECT count(*) FROM party.common_keys;
CALL er.drop_rule('party', 'name');

-- A1-B1, B1-C1, C1-A2: with source a duplicate_free, A1 and A2 are not in one entity. Rules go by name, so the last link is skipped.
TRUNCATE a;
INSERT INTO a (id, given, phone) VALUES (1, 'Al', NULL), (2, NULL, '5');
INSERT INTO b (id, given, family) VALUES (1, 'Al', 'Wu');
INSERT INTO c (id, family, phone) VALUES (1, 'Wu', '5');
CALL er.add_match_rule('party', '1 given', 'given');
CALL er.add_match_rule('party', '2 family', 'family');
SELECT after($$CALL er.add_match_rule('party', '3 phone', 'phone')$$);
SELECT after($$CALL er.add_source('party', 'a', 'a', 'id', duplicate_free => true)$$);
SELECT after($$CALL er.add_match_rule('party', '0 phone', 'phone')$$);
-- A skipped link is taken once what stood in its way is gone.
SELECT after('DELETE FROM a WHERE id = 1');
CALL er.add_source('party', 'a', 'a', 'id');

-- A (tax 1), B (none) and C (tax 2) share a phone. A and C are not in one entity, and B goes with the lesser pair.
TRUNCATE a, b, c;
INSERT INTO a (id, phone, tax) VALUES (1, '5', 'x1');
INSERT INTO b (id, phone, tax) VALUES (1, '5', ' ');
INSERT INTO c (id, phone, tax) VALUES (1, '5', 'x2');
SELECT after($$CALL er.add_conflict_rule('party', 'one tax', 'tax')$$);
SELECT after($$UPDATE c SET tax = 'X1'$$);

-- Outside pairs come after key rules, by descending score. Those from review_at up to merge_at go to reviews.
UPDATE a SET phone = NULL;
UPDATE c SET phone = NULL, tax = 'x2';
INSERT INTO b (id, age) VALUES (2, 1), (3, 2), (4, 3);
INSERT INTO pairs VALUES ('a', 1, 'b', 1, 0.91), ('b', 1, 'c', 1, 0.95), ('b', 3, 'b', 2, 0.9), ('b', 4, 'b', 2, 0.5), ('b', 3, 'b', 4, 0.7),
                         ('b', 4, 'c', 1, 0.49), ('b', 4, 'c', 99, 1), ('b', 4, 'b', 4, 1), ('b', 4, 'a', 1, NULL);
SELECT after($$CALL er.add_match_pairs('party', '! outside', 'pairs', merge_at => 0.9, review_at => 0.5)$$);
SELECT source_a, key_a, source_b, key_b, rule, score FROM party.reviews;
SELECT rows_read, rows_rejected FROM party.batch_steps WHERE step = 'pairs';
BEGIN;
SET LOCAL client_min_messages = notice;
CALL er.run('party');
CALL er.add_match_rule('party', 'stray', 'age', ruleset => 'defualt');
ROLLBACK;
SELECT after($$UPDATE a SET phone = '5'$$);
-- They are read afresh in each run, under the guard.
SELECT after('DELETE FROM pairs WHERE score = 0.9::real');
CALL fails($$TRUNCATE pairs; CALL er.run('party')$$);
SELECT after($$CALL er.add_match_pairs('party', '! outside', 'pairs', 0.5, condition => 'a.age + b.age = 4')$$);
SELECT after($$CALL er.drop_rule('party', '! outside')$$);

-- A review rule links nothing. It has one row for a pair of clusters, and none for a pair that cannot be joined.
UPDATE a SET age = 7;
UPDATE b SET age = 7 WHERE id < 3;
UPDATE c SET age = 7;
SELECT after($$CALL er.add_match_rule('party', 'age', 'age', review => true)$$);
SELECT source_a, key_a, source_b, key_b, rule FROM party.reviews ORDER BY 1, 2;

-- Rulesets hold match rules and survivorship. Only the enabled one counts, and switching keeps IDs where it can.
CALL er.copy_ruleset('party', 'default', 'loose');
CALL er.add_match_rule('party', 'age', 'age', ruleset => 'loose');
CALL er.drop_rule('party', 'one tax', ruleset => 'loose');
CALL er.set_survivorship('party', 'tax: max', ruleset => 'loose');
SELECT tables_written_by($$CALL er.run('party')$$);
SELECT after($$CALL er.enable_ruleset('party', 'loose')$$);
SELECT tax FROM party.golden WHERE age = 7;
CALL fails($$CALL er.drop_ruleset('party', 'loose')$$);
SELECT after($$CALL er.enable_ruleset('party', 'default'); CALL er.drop_ruleset('party', 'loose')$$);
CALL clean_up();
