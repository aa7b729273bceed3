-- Names with capitals, spaces, quotes and other signs, everywhere.
\i test/support/hub.sql
\set entity 'Our "Parties'' %s $1'
\set source 'CRM "East", it''s %I'
\set dataset 'Home''s "%" $$'
CREATE SCHEMA "Their's ""Data""";
SET search_path = "Their's ""Data""", landing;
CREATE TYPE "Kind's" AS ENUM ('It''s "on"');
CREATE TABLE "The %s Table" ("Key, 1" text, "Full ""Name""" text, "select" "Kind's", "Größe %I \" text, "Changed $1" date, "Is Gone" boolean);
CREATE TABLE "Child Rows" ("Key" int, "Owner's Key" text, "Street %" text, "End Date" date);
CREATE TABLE "Some Pairs" ("Source_A" text, "Key_A" text, "Source_B" text, "Key_B" text, "Score" float8);
CREATE FUNCTION "Tidy ""Up"""(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';
CREATE PROCEDURE "Hook (1)"(entity text, batch_id bigint, source text, relation text) LANGUAGE plpgsql AS
$$ BEGIN RAISE WARNING '% | % | %', entity, source, relation; END $$;
INSERT INTO "The %s Table" VALUES ('it''s "1"', 'Ann', 'It''s "on"', '1', '2024-01-01'), ('{2,\}', 'ANN', NULL, '22', '2024-01-02'), ('3', 'Bob', NULL, NULL, NULL);
INSERT INTO "Child Rows" VALUES (1, 'it''s "1"', 'High St');

CALL er.create_entity(:'entity', '"The %s Table"', exclude => '"Key, 1", "Is Gone"');
CALL er.add_dataset(:'entity', :'dataset', '"Child Rows"', exclude => '"Key", "Owner''s Key"', end_date_column => '"End Date"');
CALL er.add_column(:'entity', 'It''s %s "new"', '"Kind''s"[]');
CALL er.add_source(:'entity', :'source', '"The %s Table"', '"Key, 1"', deleted_when => '"Is Gone"', updated_column => '"Changed $1"',
                   mapping => 'ARRAY["select"] AS "It''s %s ""new"""');
CALL er.add_source(:'entity', :'source', '"Child Rows"', '"Key"', dataset => :'dataset', parent_key => '"Owner''s Key"');
CALL er.add_match_rule(:'entity', 'Rule "1"''s', '"Tidy ""Up"""("Full ""Name""")', condition => 'a."Größe %I \" < b."Größe %I \"', ruleset => 'Set ''B''');
CALL er.add_conflict_rule(:'entity', 'Rule %2', '"select"', ruleset => 'Set ''B''');
CALL er.add_match_pairs(:'entity', 'Rule, 3', '"Some Pairs"', 0.5, ruleset => 'Set ''B''');
CALL er.set_survivorship(:'entity', '"Größe %I \": longest; "Full ""Name""": earliest("Changed $1")', ruleset => 'Set ''B''');
CALL er.set_survivorship(:'entity', '"End Date": max', dataset => :'dataset', keep => 'best', group_by => '"Street %"', ruleset => 'Set ''B''');
CALL er.copy_ruleset(:'entity', 'Set ''B''', 'Set "C"');
CALL er.enable_ruleset(:'entity', 'Set "C"');
CALL er.add_hook(:'entity', 'post_landing', '"Hook (1)"');
SET search_path = landing;

CALL er.run(:'entity', sources => :'source', skip_guard => format('%I, %I', :'source', 'Rule, 3'));
CALL er.drop_hook(:'entity', 'post_landing');
\set children 'golden_' :dataset
\set children_as_of :children '_as_of'
SELECT * FROM :"entity".golden ORDER BY 1;
SELECT * FROM :"entity".:"children_as_of"(1);
SELECT attribute, source_name, source_key FROM :"entity".lineage WHERE global_id = 2 ORDER BY attribute COLLATE "C";
SELECT source_key, other_key, rule FROM er.explain(:'entity', 2) WHERE kind = 'link';

CALL er.split(:'entity', 2, ARRAY[(:'source', '{2,\}')]);
CALL er.override(:'entity', 3, 'Full "Name"', 'O''Hara');
SELECT * FROM :"entity".compare(2, 3);
CALL er.rollback(:'entity', 1, force => true);
SELECT er.resolve(:'entity', 3);
CALL er.add_column(:'entity', 'Größe %I \', 'varchar(9)');
CALL er.add_column(:'entity', 'Spare "%"', 'int', dataset => :'dataset');
CALL er.drop_column(:'entity', 'Spare "%"', dataset => :'dataset');
CALL er.erase(:'entity', 2);
CALL er.prune_history(:'entity', 4);
CALL er.run(:'entity');
SELECT ids(:'entity'), (SELECT count(*) FROM :"entity".:"children") AS children, (SELECT count(*) FROM er.verify(:'entity')) AS problems;
CALL er.drop_source(:'entity', :'source');
CALL er.drop_entity(:'entity');
DROP SCHEMA "Their's ""Data""" CASCADE;

-- Attributes may bear the names that the hub's own SQL uses.
CREATE TABLE awkward AS
SELECT 1 AS id, 'x' AS name, 'x' AS dataset, 'x' AS source, 'x' AS entity, 'x' AS attribute, 'x' AS value, 'x' AS rule, 'x' AS type, 'x' AS a, 'x' AS r,
       'x' AS g, 'x' AS past, 'x' AS present, 'x' AS before, 'x' AS as_of, 'x' AS change, 'x' AS kind, 'x' AS score, 'x' AS list, 'x' AS item,
       'x' AS record_no, 'x' AS relation, 'x' AS key, 'x' AS problem, 'x' AS detail, 'x' AS from_batch, 'x' AS awkward, 'x' AS er_marked;
CALL er.create_entity('party', 'awkward');
CALL er.add_dataset('party', 'rows', 'awkward');
CALL er.add_source('party', 'a', 'awkward', 'id', mapping => 'upper(value) AS value', deleted_when => $$er_marked = 'y'$$);
CALL er.add_source('party', 'a', 'awkward', 'id', dataset => 'rows', parent_key => 'id');
CALL er.add_match_rule('party', 'r', 'a, r', condition => 'a.a = b.a');
CALL er.run('party');
CALL er.override('party', 1, 'attribute', 'y');
SELECT (SELECT count(*) FROM party.compare(0, 2)) AS compared, (SELECT count(*) FROM er.explain('party', 1)) AS explained,
       (SELECT count(*) FROM er.verify('party')) AS problems, (SELECT value FROM party.golden_as_of('2090-01-01')),
       (SELECT count(*) FROM party.records) AS records, (SELECT count(*) FROM party.lineage_rows) AS child_values;
CALL er.erase('party', 1);
CALL clean_up();
