-- Fuzzy rules on a few records, where the priors decide; their arguments; and er.evaluate.
CREATE SCHEMA fuzzy_rules;
SET search_path = fuzzy_rules;
SET client_min_messages = warning;
\pset format unaligned
\pset null -
CREATE TABLE people (id int, first_name text, "Last Name" text, dob date, email text, street text, zip text);
CALL er.create_entity('fuzzy', 'people', exclude => 'id');
CALL er.add_source('fuzzy', 'crm', 'people', key => 'id');
\set compare 'first_name: name, "Last Name": name, dob: date, email: email, street: text, zip: code'
CALL er.add_fuzzy_rule('fuzzy', 'alike', :'compare');
CREATE VIEW clusters AS
SELECT string_agg(source_key, '+' ORDER BY source_key) AS cluster FROM fuzzy.xref GROUP BY global_id ORDER BY min(source_key);

-- Without a record nothing is learned, so nothing is frozen.
CALL er.run('fuzzy');
SELECT count(*) AS model_rows FROM fuzzy.match_model;

-- Two identical rows, and nothing else near, are one entity.
INSERT INTO people SELECT id, 'Ann', 'Lee', '1980-03-04', 'ann@example.org', '12 High Street', 'AB1 2CD' FROM generate_series(1, 2) id;
CALL er.run('fuzzy');
TABLE clusters;
SELECT value FROM fuzzy.match_model WHERE item = 'records';

-- Typos, swapped names and a swapped day and month link. A husband at the same address and a stranger do not.
INSERT INTO people VALUES
  (3, 'Lee', 'Ann', '1980-04-03', 'ann@example.org', '12 High St', 'ab12cd'),
  (4, 'Robert', 'Lee', '1977-11-23', 'bob77@example.net', '12 High Street', 'AB1 2CD'),
  (5, 'Rob', 'Lee', '1977-11-23', 'bob77@exmaple.net', NULL, NULL),
  (6, 'Zoë', 'Müller', '1991-06-30', NULL, '7 Mill Lane', 'ZZ9 8XY'),
  (7, 'ZOE', 'Mueller', '1991-06-30', NULL, '7 Mill Ln', 'ZZ9 8XY'),
  (8, 'Ivan', 'Petrov', '1962-01-15', 'ip@example.com', '90 Station Road', 'QR4 5ST'),
  (9, NULL, NULL, NULL, NULL, NULL, NULL);
CALL er.run('fuzzy');
TABLE clusters;
CALL er.train('fuzzy');
CALL er.run('fuzzy');
TABLE clusters;

SELECT min(global_id) AS robert FROM fuzzy.xref WHERE source_key = '4' \gset
SELECT source_key, other_key, rule, regexp_replace(detail, '[\d.]+', 'w', 'g') AS weights FROM er.explain('fuzzy', :robert) WHERE kind = 'link';

-- The clusters are 1+2+3, 4+5 and 6+7. These labels have 1+2, 3+4+5 and 6+7: three pairs right, two false and two missed.
CREATE TABLE labels (source_name, source_key, person) AS
SELECT 'crm', * FROM (VALUES (1, 'a'), (1, 'a'), (2, 'a'), (3, 'b'), (4, 'b'), (5, 'b'), (6, 'c'), (7, 'c'), (8, NULL), (99, 'c')) label;
SELECT * FROM er.evaluate('fuzzy', 'labels', 'person');

-- A conflict rule outranks the score.
CALL er.add_conflict_rule('fuzzy', 'one_birth', 'dob');
CALL er.run('fuzzy');
TABLE clusters;
CALL er.drop_rule('fuzzy', 'one_birth');

-- Under merge_at a pair goes to a steward, with its weights. Thresholds change without training.
CREATE TABLE model_before AS SELECT * FROM fuzzy.match_model WHERE item NOT IN ('merge_at', 'review_at');
UPDATE people SET email = NULL, "Last Name" = NULL WHERE id = 5;
CALL er.add_fuzzy_rule('fuzzy', 'alike', :'compare', merge_at => 0.9999, review_at => 0.5);
CALL er.run('fuzzy');
SELECT key_a, key_b, rule, score BETWEEN 0.5 AND 0.9999 AS is_between, regexp_replace(explanation, '[\d.]+', 'w', 'g') AS explanation
FROM fuzzy.reviews;
SELECT abs(sum(weight[1]::float8) - ln(score / (1 - score)) / ln(2)) < 0.2 AS weights_add_up
FROM fuzzy.reviews, regexp_matches(explanation, '[-+][\d.]+', 'g') weight GROUP BY score;
SELECT * FROM fuzzy.match_model EXCEPT TABLE model_before ORDER BY item;

-- Given blocks are the only ones, and may name a column that is not compared.
CALL er.add_fuzzy_rule('fuzzy', 'alike', 'first_name: name, "Last Name": name, dob: date, email: email', block => 'zip, start(first_name); dob, zip');
CALL er.run('fuzzy');
SELECT value FROM fuzzy.match_model WHERE item = 'block';
TABLE clusters;

CREATE FUNCTION error_of(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE hint text;
BEGIN
  EXECUTE statement;
  RETURN 'accepted';
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
  RETURN format(E'%s %s\n  %s', SQLSTATE, SQLERRM, hint);
END $$;
\pset tuples_only on
SELECT error_of(format($$CALL er.add_fuzzy_rule('fuzzy', 'bad', %s)$$, arguments)) FROM unnest(ARRAY[
  $$''$$, $$'dob'$$, $$'dbo: date'$$, $$'dob: day'$$, $$'dob: date, DOB: exact'$$, $$'dob: date', 'zip;; dob'$$,
  $$'dob: date', 'soundex(zip)'$$, $$'dob: date', 'word(dob)'$$, $$'dob: date', merge_at => 90$$, $$'dob: date', review_at => 'NaN'$$,
  $$'dob: date', merge_at => 0.5, review_at => 0.6$$, $$'dob: date', max_block => 1$$]) arguments;
SELECT error_of($$CALL er.drop_column('fuzzy', 'email')$$);
SELECT error_of($$CALL er.train('fuzzy', 'alkie')$$);
SELECT error_of($$SELECT er.evaluate('fuzzy', 'labels')$$);
INSERT INTO labels VALUES ('crm', 1, 'b');
SELECT error_of($$SELECT er.evaluate('fuzzy', 'labels', 'person')$$);
UPDATE labels SET source_name = 'CRM', person = 'a';
SELECT error_of($$SELECT er.evaluate('fuzzy', 'labels', 'person')$$);
UPDATE fuzzy.er_models SET content = substr(content, 1, 100);
SELECT error_of($$SELECT er.explain('fuzzy', min(global_id)) FROM fuzzy.xref$$);
CALL er.train('fuzzy');
SELECT error_of($$CALL er.run('fuzzy', rebuild => true)$$);

-- A dropped rule leaves nothing behind.
CALL er.drop_rule('fuzzy', 'alike');
CALL er.run('fuzzy');
SELECT (SELECT count(*) FROM fuzzy.match_model), (SELECT count(*) FROM fuzzy.er_models), (SELECT count(*) FROM fuzzy.er_pairs);
SELECT error_of($$CALL er.train('fuzzy')$$);
\pset tuples_only off

-- An erased person's values stay nowhere, even if they once filled a block.
CALL er.add_fuzzy_rule('fuzzy', 'alike', :'compare', block => 'email; dob; zip', max_block => 2);
CALL er.run('fuzzy');
SELECT value, records FROM fuzzy.common_keys ORDER BY value;
CREATE FUNCTION holds(relation regclass, pattern text, OUT found_it boolean) LANGUAGE plpgsql COST 10000 AS $$
BEGIN
  EXECUTE format('SELECT bool_or(r::text ~ $1) FROM %s r', relation) INTO found_it USING pattern;
END $$;
BEGIN;
SELECT array_agg(global_id) AS ids, min(global_id) AS ann FROM (SELECT DISTINCT global_id FROM fuzzy.xref WHERE source_key < '4') ann \gset
CALL er.merge('fuzzy', :'ids', keep_id => :ann);
CALL er.erase('fuzzy', :ann);
SELECT relname FROM pg_class
WHERE relnamespace = 'fuzzy'::regnamespace AND relkind = 'r' AND holds(oid, 'ann@example|1980-03-04');
ROLLBACK;

-- Copies are scored once, but each keeps to the constraints: they pair off across two duplicate-free sources.
CREATE TABLE orders AS SELECT n AS id, first_name, "Last Name", dob, email FROM people, generate_series(11, 13) n WHERE people.id = 8;
BEGIN;
CALL er.add_source('fuzzy', 'shop', 'orders', key => 'id', duplicate_free => true);
CALL er.add_source('fuzzy', 'web', 'orders', key => 'id', duplicate_free => true);
CALL er.add_fuzzy_rule('fuzzy', 'alike', :'compare');
CALL er.run('fuzzy');
SELECT * FROM clusters WHERE cluster ~ '1[123]';
ROLLBACK;

-- 100,000 records born on one day, blocked on that: the block is skipped and listed. Others still link.
DELETE FROM people WHERE id > 2;
INSERT INTO people (id, first_name, "Last Name", dob) SELECT id, left(md5(id::text), 6), right(md5(id::text), 8), '1900-01-01'
FROM generate_series(10, 100009) id;
CALL er.add_fuzzy_rule('fuzzy', 'alike', :'compare', block => 'dob');
CALL er.run('fuzzy');
SELECT rule, value, records FROM fuzzy.common_keys;
SELECT * FROM clusters WHERE cluster LIKE '%+%';

CALL er.drop_entity('fuzzy', cascade => true);
DROP SCHEMA fuzzy_rules CASCADE;
