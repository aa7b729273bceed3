-- er.reapply.
CREATE SCHEMA quality_reapply;
SET search_path = quality_reapply;
SET jit = off;
\pset format unaligned
\pset null -
SET client_min_messages = warning;
-- 300 people in pairs with one email, each with a phone.
CREATE TABLE crm AS SELECT id, 'name ' || id AS name, 'p' || id / 2 || '@example.org' AS email, id % 100 AS age FROM generate_series(0, 299) id;
CREATE TABLE phones AS SELECT id, '555-01' || id AS phone FROM crm;
CALL er.create_entity('qa', 'crm', exclude => 'id');
CALL er.add_dataset('qa', 'phones', 'phones', exclude => 'id');
CALL er.add_source('qa', 'crm', 'crm', key => 'id');
CALL er.add_source('qa', 'crm', 'phones', key => 'id', dataset => 'phones', parent_key => 'id');
CALL er.add_match_rule('qa', 'email', 'email');
CALL er.set_survivorship('qa', 'name: min; age: min');
CALL er.add_check('qa', 'not_99', 'age <> 99', suite => 'ages');
CALL er.run('qa');
CREATE VIEW content AS
SELECT md5(string_agg(line, '' ORDER BY line COLLATE "C")) AS content
FROM (SELECT (source_key, name, email, age, record_state)::text FROM qa.records
      UNION ALL SELECT (source_key, phone, record_state)::text FROM qa.records_phones
      UNION ALL SELECT (global_id, name, email, age)::text FROM qa.golden
      UNION ALL SELECT (global_id, phone)::text FROM qa.golden_phones
      UNION ALL SELECT (source_key, global_id)::text FROM qa.xref
      UNION ALL SELECT (dataset, source_key, rule)::text FROM qa.rejects
      UNION ALL SELECT (source_key, global_id, rule)::text FROM qa.violations) lines (line);
CREATE VIEW steps AS
SELECT step, dataset, rows_read, rows_inserted, rows_updated, rows_deleted, rows_rejected FROM qa.batch_steps
WHERE batch_id = (SELECT max(batch_id) FROM qa.batches) ORDER BY step_no;
SELECT content AS loaded FROM content \gset

-- One name in ten changes, as does every phone. The 3 records aged 7 are withheld, and the 3 aged 99 come in.
CALL er.add_cleanser('qa', 'upper', 'name', 'upper(name)', suite => 'names', applies_when => 'age % 10 = 0');
CALL er.add_cleanser('qa', 'digits', 'phone', 'er.digits(phone)', suite => 'names', dataset => 'phones');
CALL er.drop_rule('qa', 'not_99');
CALL er.add_check('qa', 'not_7', 'age <> 7', suite => 'ages');
CALL er.add_check('qa', 'young', 'age > 0', phase => 'golden', suite => 'ages');
CALL er.add_check('qa', 'not_50', 'age <> 50', 'warn', suite => 'ages');
ALTER TABLE crm RENAME TO away;
RESET client_min_messages;
CALL er.reapply('qa');
SET client_min_messages = warning;
ALTER TABLE away RENAME TO crm;
TABLE steps;
SELECT content AS reapplied FROM content \gset
SELECT dataset, rule, count(*) FROM qa.rejects GROUP BY 1, 2 ORDER BY 2;
SELECT rule, count(*) FROM qa.violations GROUP BY 1 ORDER BY 1;
SELECT relation, change, count(*), count(DISTINCT global_id) FROM qa.changes_since(1) GROUP BY 1, 2 ORDER BY 1, 2;
SELECT * FROM er.verify('qa');

-- One rollback undoes it all. Any block size and any number of workers give the same data and counts.
CALL er.rollback('qa');
SELECT content = :'loaded' AS undone FROM content;
CALL er.reapply('qa', block_size => 1, workers => 3);
CALL er.rollback('qa');
CALL er.reapply('qa', block_size => 500000, commit_interval => 70);
CALL er.rollback('qa');
BEGIN;
CALL er.reapply('qa', block_size => 7, workers => 2);
SELECT content = :'reapplied' AS same FROM content;
ROLLBACK;
SELECT content = :'loaded' AS undone FROM content;
CALL er.reapply('qa', block_size => 16, workers => 2, on_behalf_of => current_user::text);
SELECT content = :'reapplied' AS same FROM content;
SELECT count(*) AS times, status, rows_read, rows_inserted, rows_updated, rows_rejected, golden_updated
FROM qa.batches WHERE kind = 'reapply' GROUP BY 2, 3, 4, 5, 6, 7;
SELECT on_behalf_of = current_user AS logged FROM qa.batches ORDER BY batch_id DESC LIMIT 1;

-- Doing it again changes nothing. The next run stages nothing, and matches the 36 records that changed with their entities.
CALL er.reapply('qa');
SELECT changed FROM qa.batches ORDER BY batch_id DESC LIMIT 1;
SELECT cardinality(items) FROM qa.er_backlog WHERE list = 'to_match';
CALL er.run('qa');
SELECT step, dataset, rows_inserted, rows_updated, rows_deleted FROM steps WHERE step IN ('stage', 'merge');

-- Other suites stay as they were last applied, and a suite starts from the values as they came.
CALL er.add_cleanser('qa', 'upper', 'name', $$name || '!'$$, suite => 'names', applies_when => 'age = 10');
CALL er.add_cleanser('qa', 'older', 'age', 'age + 1000', suite => 'Later');
CALL er.drop_rule('qa', 'not_7');
CALL er.reapply('qa', 'names');
SELECT source_key, name, age, record_state FROM qa.records WHERE source_key IN ('7', '10', '20') ORDER BY 1;
CALL er.reapply('qa', 'ages, later');
SELECT source_key, name, age, record_state FROM qa.records WHERE source_key IN ('7', '10', '20') ORDER BY 1;
CALL er.run('qa');

-- A new reference is checked on the stored rows, and gets its IDs.
CALL er.drop_rule('qa', 'older');
CALL er.add_check('qa', 'not_3', $$source_key <> '3'$$);
CALL er.add_reference('qa', 'twin', 'age', 'qa');
CALL er.reapply('qa');
SELECT source_key, rule, root_key FROM qa.rejects WHERE dataset IS NULL ORDER BY 1;
SELECT count(*) AS entities, count(twin_global_id) AS linked FROM qa.golden;
CALL er.run('qa');

-- An error that is not the row's fault stops it. Other batches fail meanwhile.
CREATE TABLE codes (code int);
CREATE FUNCTION risky(name text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  IF name = 'name 250' THEN PERFORM FROM quality_reapply.codes; END IF;
  RETURN name || '?';
END $$;
CALL er.add_cleanser('qa', 'risky', 'name', 'risky(name)');
SELECT content AS before FROM content \gset
DROP TABLE codes;
\set VERBOSITY terse
CALL er.reapply('qa', block_size => 10, workers => 2);
SELECT status FROM qa.batches ORDER BY batch_id DESC LIMIT 1;
CALL er.run('qa');
SELECT problem FROM er.verify('qa');
CALL er.rollback('qa');
SELECT content = :'before' AS undone FROM content;
SELECT kind, status FROM qa.batches ORDER BY batch_id DESC LIMIT 2;

-- If the rule is mended meanwhile, it starts again.
CALL er.reapply('qa', block_size => 10);
CALL er.add_cleanser('qa', 'risky', 'name', $$name || '#'$$);
CALL er.reapply('qa', block_size => 33);
SELECT count(*) FILTER (WHERE name LIKE '%#') AS mended, count(*) FILTER (WHERE name LIKE '%?%') AS stale FROM qa.records WHERE record_state = 'active';
SELECT status, rows_read FROM qa.batches ORDER BY batch_id DESC LIMIT 1;

-- er.verify finds a record that does not reflect the rules.
UPDATE qa.er_records SET name = 'forged' WHERE source_key = '42';
SELECT problem, relation FROM er.verify('qa');

CALL er.reapply('qa', 'nmaes');
CALL er.reapply('qa, nowhere');
CALL er.reapply('qa', block_size => 0);
CALL er.reapply('qa', workers => 1000);
CREATE ROLE regress_quality_operator;
CREATE ROLE regress_quality_other;
SET ROLE regress_quality_operator;
CALL er.reapply('qa');
RESET ROLE;
CALL er.grant_access('qa', 'regress_quality_operator', 'operator');
SET ROLE regress_quality_operator;
CALL er.reapply('qa', on_behalf_of => 'regress_quality_other');
CALL er.reapply('qa', block_size => 10, workers => 2);
RESET ROLE;
SELECT count(*) FROM er.verify('qa');

DROP SCHEMA quality_reapply CASCADE;
CALL er.drop_entity('qa');
DROP ROLE regress_quality_operator, regress_quality_other;
