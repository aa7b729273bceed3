-- Cleansers and checks, in both phases.
CREATE SCHEMA quality_rules;
SET search_path = quality_rules;
\pset format unaligned
\pset null -
CREATE TABLE crm (id int, name text, email text, age int, code varchar(4));
INSERT INTO crm VALUES (1, '  Ann   Lee', 'Ann <ANN@example.org>', 30, 'a'), (2, 'Bob', 'n/a', -1, 'b'), (3, 'Cy', NULL, NULL, 'c');
CALL er.create_entity('qr', 'crm', exclude => 'id');
CALL er.add_source('qr', 'crm', 'crm', key => 'id');
CREATE VIEW state AS SELECT source_key, name, email, age, record_state FROM qr.records ORDER BY 1;
CREATE VIEW problems AS
SELECT 'reject' AS kind, source_key, rule, message FROM qr.rejects
UNION ALL SELECT 'warning', coalesce(source_key, 'ID ' || global_id), rule, message FROM qr.violations ORDER BY 1, 2, 3;
CALL er.run('qr');

-- A new check withholds the stored record that fails it, though the source is not read. NULL passes.
CALL er.add_check('qr', 'age', 'age >= 0');
CALL er.enable_source('qr', 'crm', false);
CALL er.run('qr');
CALL er.enable_source('qr', 'crm', true);
TABLE state;
TABLE problems;
SELECT name FROM qr.golden ORDER BY name COLLATE "C";

-- Cleansers run in the order of adding, and before checks. One that is given again keeps its place.
CALL er.add_cleanser('qr', 'z_first', 'name', 'name');
CALL er.add_cleanser('qr', 'a_second', 'name', $$name || '.'$$);
CALL er.add_cleanser('qr', 'z_first', 'name', $$er.clean_space(name) || '!'$$);
CALL er.add_cleanser('qr', 'email', 'email', 'er.clean_email(email)');
CALL er.add_cleanser('qr', 'no_age', 'age', 'NULL', applies_when => $$age = -1 AND source_name = 'crm'$$);
CALL er.add_check('qr', 'has_email', 'email IS NOT NULL', severity => 'warn', message => 'ask for an email address');
CALL er.run('qr');
TABLE state;
TABLE problems;

-- Without them, the values are as they came.
CALL er.drop_rule('qr', 'z_first');
CALL er.drop_rule('qr', 'a_second');
CALL er.drop_rule('qr', 'has_email');
CALL er.stage('qr', sources => '');
TABLE state;
CALL er.run('qr');

-- An error rejects its row alone, and a rejected row leaves the last good version. Nothing is cut to fit.
CALL er.add_check('qr', 'ratio', '100 / age > 0');
CALL er.add_cleanser('qr', 'twice', 'code', 'code || code');
CALL er.run('qr');
UPDATE crm SET age = 0 WHERE id = 1;
INSERT INTO crm VALUES (4, 'Di', NULL, 20, 'long'), (5, 'Ed', NULL, -5, 'e'), (6, 'Flo', NULL, 50, 'f');
CALL er.run('qr');
TABLE state;
TABLE problems;
CALL er.run('qr');
SELECT changed FROM qr.batches ORDER BY batch_id DESC LIMIT 1;
DELETE FROM crm WHERE id > 3;
UPDATE crm SET age = 30 WHERE id = 1;
CALL er.drop_rule('qr', 'ratio');

-- validate => false cleanses but does not check; the next run that validates does.
INSERT INTO crm VALUES (7, 'Gus', 'GUS@example.org', -7, 'g');
CALL er.run('qr', validate => false);
SELECT * FROM state WHERE source_key = '7';
CALL er.run('qr');
SELECT * FROM state WHERE source_key = '7';
DELETE FROM crm WHERE id = 7;
CALL er.run('qr');
SELECT rows_read, rows_rejected, skipped FROM qr.batch_steps
WHERE step = 'validate' AND batch_id > (SELECT max(batch_id) - 3 FROM qr.batches) ORDER BY batch_id;

-- On golden rows a check only lists, and so does an error.
CALL er.add_cleanser('qr', 'shout', 'name', 'upper(er.clean_space(name))', phase => 'golden');
CALL er.add_cleanser('qr', 'broken', 'age', '1 / (age - 30)', phase => 'golden');
CALL er.add_check('qr', 'long_name', 'length(name) > 2', phase => 'golden');
CALL er.run('qr');
SELECT name, age FROM qr.golden ORDER BY 1;
TABLE problems;
SELECT DISTINCT rule FROM qr.lineage WHERE attribute = 'name';
CALL er.rollback('qr');
TABLE problems;

-- A warning lowers the record's trust.
CREATE TABLE a (id int, email text, phone text);
CREATE TABLE b (LIKE a);
INSERT INTO a VALUES (1, 'x', '000'), (2, 'y', '555 0100');
INSERT INTO b VALUES (1, 'x', '555 0101'), (2, 'y', '555 0102');
CALL er.create_entity('qt', 'a', exclude => 'id');
CALL er.add_source('qt', 'a', 'a', key => 'id');
CALL er.add_source('qt', 'b', 'b', key => 'id');
CALL er.add_match_rule('qt', 'email', 'er.fold(email)');
CALL er.set_trust('qt', 'a', 'phone', 90);
CALL er.set_trust('qt', 'b', 'phone', 60);
CALL er.set_survivorship('qt', 'phone: most_trusted');
CALL er.add_check('qt', 'phone', 'er.clean_phone(phone) IS NOT NULL', 'warn', downgrade => 0.5);
CALL er.run('qt');
SELECT email, phone FROM qt.golden ORDER BY 1;

-- A bad rule is refused when it is given.
CREATE FUNCTION error_of(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE hint text;
BEGIN
  EXECUTE 'CALL er.' || statement;
  RETURN 'accepted';
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
  RETURN format(E'%s %s\n  %s', SQLSTATE, SQLERRM, hint);
END $$;
SELECT error_of(statement) FROM unnest(ARRAY[
  $$add_check('qr', 'r', 'agee > 0')$$,
  $$add_check('qr', 'r', 'age')$$,
  $$add_check('qr', 'r', 'true; DROP TABLE crm')$$,
  $$add_check('qr', 'r', 'true', 'fatal')$$,
  $$add_check('qr', 'r', 'true', downgrade => 0.5)$$,
  $$add_check('qr', 'r', 'true', 'warn', downgrade => 2)$$,
  $$add_check('qr', 'r', 'true', dataset => 'none')$$,
  $$add_check('qr', 'r', 'source_key > name', phase => 'golden')$$,
  $$add_cleanser('qr', 'r', 'nmae', 'name')$$,
  $$add_cleanser('qr', 'r', 'age', 'name')$$,
  $$add_cleanser('qr', 'r', 'age', 'age', applies_when => 'name')$$,
  $$drop_column('qt', 'phone')$$]) statement;

-- The functions, on NULL and on text with nothing usable.
SELECT er.clean_space(v), er.fold(v), er.digits(v), er.clean_email(v), er.clean_phone(v), er.clean_phone(v, 44)
FROM unnest(ARRAY[NULL, ' ', ' Zoë  Ørsted', '020 7946 0958']) v;
SELECT er.clean_phone('020 7946 0958', 0);

SET client_min_messages = warning;
DROP SCHEMA quality_rules CASCADE;
CALL er.drop_entity('qr');
CALL er.drop_entity('qt');
