-- A fuzzy rule over a series of batches: accuracy, the frozen model, and the same result by any path.
CREATE SCHEMA fuzzy_batches;
SET er.force_path = none;  -- which path a batch takes is part of this test
SET search_path = fuzzy_batches;
SET client_min_messages = warning;
\pset format unaligned

-- Uniform in [0, 1).
CREATE FUNCTION luck(x int, salt int) RETURNS float8 IMMUTABLE
RETURN ('x' || left(md5(x::text || ' ' || salt::text), 7))::bit(28)::int / 268435456::float8;
CREATE FUNCTION word(k float8, letters int) RETURNS text IMMUTABLE
RETURN translate(left(md5(floor(k)::text), letters), '0123456789', 'ghiklmnorst');
CREATE FUNCTION noisy(value text, luck float8) RETURNS text IMMUTABLE
RETURN CASE WHEN luck < 0.15 THEN NULL WHEN luck < 0.25 THEN overlay(value PLACING 'x' FROM 3 FOR 1) ELSE value END;

-- Two people share each home. `version` picks the errors.
CREATE TABLE people (id int, person int, first_name text, last_name text, dob date, phone text, street text);
CREATE FUNCTION record_of(id int, person int, version int) RETURNS people IMMUTABLE
RETURN ROW(id, person, noisy(word(luck(person, 1) ^ 2 * 200, 6), luck(id, version * 10)),
           noisy(word(1000 + luck(person / 2, 2) ^ 2 * 900, 7), luck(id, version * 10 + 1)),
           CASE WHEN luck(id, version * 10 + 2) > 0.15 THEN date '1950-01-01' + (luck(person, 3) * 18000)::int END,
           noisy((5550000000 + (luck(person, 4) * 9999999)::int)::text, luck(id, version * 10 + 3)),
           noisy(person / 2 % 97 + 1 || ' ' || word(5000 + luck(person / 2, 5) * 300, 8) || ' road', luck(id, version * 10 + 4)))::people;
INSERT INTO people SELECT r.* FROM generate_series(1, 4000) id, record_of(id, (luck(id, 0) * 2000)::int, 1) r;
INSERT INTO people SELECT id + 1000000 * copy, person, first_name, last_name, dob, phone, street FROM people, generate_series(1, 2) copy
WHERE id % 40 < copy;
CREATE VIEW labels AS SELECT 'crm' AS source_name, id AS source_key, person AS label FROM people;

CREATE PROCEDURE create_hub(entity text, relation text) LANGUAGE plpgsql AS $$
BEGIN
  CALL er.create_entity(entity, 'people', exclude => 'id, person');
  CALL er.add_source(entity, 'crm', relation, key => 'id');
  CALL er.add_fuzzy_rule(entity, 'alike', 'first_name: name, last_name: name, dob: date, phone: phone, street: text',
                         review_at => 0.01, max_block => 8);
END $$;

-- All that matching yields, without the numbers of IDs.
CREATE FUNCTION outcome(entity text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY EXECUTE format($query$
    SELECT string_agg(source_key, '+' ORDER BY source_key) FROM %1$I.xref GROUP BY global_id
    UNION ALL SELECT ROW(key_a, key_b, rule, score, explanation)::text FROM %1$I.reviews
    UNION ALL SELECT ROW(rule, value, records)::text FROM %1$I.common_keys
    UNION ALL SELECT model::text FROM %1$I.match_model model $query$, entity);
END $$;
CREATE FUNCTION digest(entity text) RETURNS text RETURN (SELECT md5(string_agg(o, ' ' ORDER BY o COLLATE "C")) FROM outcome(entity) o);

CALL create_hub('fuzzy', 'people');
SET er.threads = 1;
CALL er.run('fuzzy');
SELECT precision > 0.98 AS precise, recall > 0.95 AS complete FROM er.evaluate('fuzzy', 'labels');
SELECT item FROM fuzzy.match_model GROUP BY item ORDER BY item COLLATE "C";
SELECT (SELECT count(*) > 10 FROM fuzzy.reviews) AS has_reviews, (SELECT count(*) > 0 FROM fuzzy.common_keys) AS has_common_keys;
SELECT digest('fuzzy') AS first_load \gset
CREATE TABLE first_model AS TABLE fuzzy.match_model;

-- Another row order, more threads and less memory.
CREATE VIEW shuffled AS SELECT * FROM people ORDER BY luck(id, 99);
CALL create_hub('fuzzy_twin', 'shuffled');
SET er.threads = 3;
SET er.work_mem = '1MB';
CALL er.run('fuzzy_twin');
RESET er.work_mem;
SELECT digest('fuzzy_twin') = :'first_load' AS same;
CALL er.drop_entity('fuzzy_twin');

-- Each day a few records change, move to another person, go, come and are copied. A rebuild must then find nothing to change.
CREATE PROCEDURE play(first_day int, last_day int) LANGUAGE plpgsql AS $$
BEGIN
  FOR day IN first_day .. last_day LOOP
    UPDATE people SET (person, first_name, last_name, dob, phone, street) = (
      SELECT r.person, r.first_name, r.last_name, r.dob, r.phone, r.street
      FROM record_of(people.id, people.person + people.id % 2, day) r)
    WHERE luck(id, 1000 + day) < 0.004;
    DELETE FROM people WHERE luck(id, 2000 + day) < 0.003;
    INSERT INTO people SELECT r.* FROM generate_series(day * 10000, day * 10000 + 11) id, record_of(id, (luck(id, 0) * 2000)::int, 1) r;
    INSERT INTO people SELECT -day * 10000 - row_number() OVER (ORDER BY id), person, first_name, last_name, dob, phone, street
    FROM people WHERE luck(id, 3000 + day) < 0.002;
    CALL er.run('fuzzy');
    CALL er.run('fuzzy', rebuild => true);
  END LOOP;
END $$;
CALL play(2, 9);
CALL er.add_conflict_rule('fuzzy', 'one_phone', 'phone');
CALL er.add_match_rule('fuzzy', 'same_birth', 'dob, last_name');
CALL er.add_fuzzy_rule('fuzzy', 'neighbours', 'last_name: name, street: text, dob: date', block => 'word(street), start(last_name)');
CALL er.run('fuzzy');
CALL play(10, 17);
SELECT CASE WHEN rows_read < 1000 THEN 'some records' ELSE 'all records' END AS matched, changed, count(*)
FROM (SELECT batch_id, rows_read FROM fuzzy.batch_steps WHERE step = 'merge') step JOIN (SELECT batch_id, changed FROM fuzzy.batches) batch USING (batch_id)
GROUP BY 1, 2 ORDER BY 1, 2;
SELECT count(*) AS changed_lines FROM (SELECT * FROM fuzzy.match_model WHERE rule = 'alike' EXCEPT TABLE first_model) line;

-- er.train thaws the model, and a rollback brings the old one back.
SELECT digest('fuzzy') AS before_training, max(batch_id) AS last_batch FROM fuzzy.batches \gset
CALL er.train('fuzzy', 'alike');
SELECT value::int = (SELECT count(*) FROM people) AS learned_from_all FROM fuzzy.match_model WHERE (rule, item) = ('alike', 'records');
CALL er.train('fuzzy', 'alike');
CALL er.run('fuzzy');
SELECT kind, changed FROM fuzzy.batches WHERE batch_id > :last_batch ORDER BY batch_id;
CALL er.rollback('fuzzy', :last_batch);
SELECT digest('fuzzy') = :'before_training' AS restored;
CALL play(18, 19);
SELECT changed FROM fuzzy.batches ORDER BY batch_id DESC LIMIT 4;

-- A model that is lost and comes out the same again does no harm.
BEGIN;
CALL er.train('fuzzy');
CALL er.run('fuzzy');
DELETE FROM fuzzy.er_models;
UPDATE people SET first_name = upper(first_name) WHERE id % 500 = 1;
CALL er.run('fuzzy');
SELECT * FROM er.verify('fuzzy');
ROLLBACK;

-- A ruleset with the same rule shares its model.
SELECT digest('fuzzy') AS before_switch \gset
CALL er.copy_ruleset('fuzzy', 'default', 'trial');
CALL er.add_fuzzy_rule('fuzzy', 'neighbours', 'last_name: name, dob: date', ruleset => 'trial');
CALL er.enable_ruleset('fuzzy', 'trial');
CALL er.run('fuzzy');
CALL er.enable_ruleset('fuzzy', 'default');
CALL er.run('fuzzy');
SELECT digest('fuzzy') = :'before_switch' AS same;

-- Stewards' calls and an erasure leave all as a rebuild would.
SELECT min(review_id) AS review FROM fuzzy.reviews \gset
CALL er.review('fuzzy', :review, true);
SELECT global_id AS big, min(source_key) AS member FROM fuzzy.xref GROUP BY 1 ORDER BY count(*) DESC, 2 LIMIT 1 \gset
CALL er.split('fuzzy', :big, ARRAY[('crm', :'member')]);
SELECT * FROM er.verify('fuzzy');
CALL play(20, 20);
SELECT changed FROM fuzzy.batches ORDER BY batch_id DESC LIMIT 1;
BEGIN;
SELECT global_id_a AS doubted FROM fuzzy.reviews ORDER BY review_id LIMIT 1 \gset
CALL er.erase('fuzzy', :doubted);
SELECT * FROM er.verify('fuzzy');
DELETE FROM fuzzy.er_pairs WHERE ctid = (SELECT min(ctid) FROM fuzzy.er_pairs);
SELECT problem, relation FROM er.verify('fuzzy');
ROLLBACK;

CALL er.rollback('fuzzy', 1, force => true);
SELECT digest('fuzzy') = :'first_load' AS restored;
CALL er.rollback('fuzzy', 0);
SELECT count(*) AS left_over FROM outcome('fuzzy');

CALL er.drop_entity('fuzzy');
DROP SCHEMA fuzzy_batches CASCADE;
