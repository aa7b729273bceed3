-- An expression means what it meant to the caller who gave it. A call that would change that is refused.
\i test/support/hub.sql
CREATE TABLE a (id int, name text, code varchar);
INSERT INTO a VALUES (1, 'Ann', 'x'), (2, 'ANN', 'y');
CREATE SCHEMA first;
CREATE SCHEMA second;
CREATE FUNCTION first.tidy(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION second.tidy(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';
CREATE FUNCTION second.shout(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT upper($1)';
CREATE OPERATOR first.=== (LEFTARG = text, RIGHTARG = text, FUNCTION = texteq);
CREATE OPERATOR second.=== (LEFTARG = text, RIGHTARG = text, FUNCTION = textne);
CREATE DOMAIN first.short AS varchar(1);
CREATE DOMAIN second.short AS varchar(2);
CREATE TABLE first.names AS SELECT 'Ann' AS known;
CREATE TABLE second.names AS SELECT 'Bob' AS known;

SET search_path = first, landing;
CALL er.create_entity('party', 'a', exclude => 'id');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_cleanser('party', 'tidy_code', 'code', 'tidy(code)');

-- An earlier caller's schema would hide a function, an operator, a type or a table of this one's.
SET search_path = second, landing;
CALL fails($$CALL er.add_match_rule('party', 'r', 'tidy(name)')$$);
CALL fails($$CALL er.add_match_rule('party', 'r', 'name', condition => 'a.name === b.name')$$);
CALL fails($$CALL er.add_cleanser('party', 'r', 'name', 'name::short')$$);
CALL fails($$CALL er.add_cleanser('party', 'tidy_code', 'code', 'tidy(code)')$$);
CALL fails($$CALL er.add_check('party', 'r', 'true', applies_when => 'tidy(name) = name', phase => 'golden')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', mapping => 'tidy(name) AS name')$$);
CALL fails($$CALL er.add_source('party', 'b', 'a', 'id', deleted_when => 'name IN (TABLE names)')$$);

-- With its schema, or where nothing hides it, each rule has its own function.
CALL er.add_match_rule('party', 'r', 'second.tidy(name)');
CALL er.add_cleanser('party', 'loud', 'name', 'shout(name)', phase => 'golden');
CALL er.run('party');
SELECT ids(), name FROM party.golden;

-- A later caller's schema would win an earlier rule's call, having the better fit for its argument.
CREATE SCHEMA third;
CREATE FUNCTION third.tidy(varchar) RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT 'taken over'$$;
SET search_path = third, landing;
CALL fails($$CALL er.add_check('party', 'named', 'name IS NOT NULL')$$);
CALL fails($$CALL er.create_entity('party', 'a', exclude => 'id')$$);
-- A call that gives no SQL adds no schema.
CALL er.prune_history('party', 1);
CALL er.run('party', rebuild => true);
SELECT string_agg(code, ' ' ORDER BY source_key) FROM party.records;
CALL er.add_cleanser('party', 'tidy_code', 'code', 'first.tidy(code)');
CALL er.add_check('party', 'named', 'name IS NOT NULL');

-- A source whose table is away does not stand in the way.
CALL er.add_source('party', 'a', 'a', 'id', mapping => 'trim(name) AS name');
DROP TABLE a;
SET search_path = public, landing;
CALL er.add_check('party', 'coded', 'code IS NOT NULL');
DROP SCHEMA first, second, third CASCADE;
CALL clean_up();
