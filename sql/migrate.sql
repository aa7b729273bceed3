-- An entity in another format than this release's. There is no format 0. test/tap/update.pl migrates what release 0.1.0 really stored.
SET client_min_messages = warning;
\set SHOW_CONTEXT never
CREATE SCHEMA migrate;
CREATE TABLE migrate.people AS SELECT 1 AS id, 'Ana' AS name;
CALL er.create_entity('aged', 'migrate.people', exclude => 'id');
CALL er.add_source('aged', 'hr', 'migrate.people', key => 'id');
CALL er.run('aged');
CALL er.migrate('aged');

UPDATE aged.er_entity SET format_version = 1000;
CALL er.run('aged');
SELECT er.resolve('aged', 1);

UPDATE aged.er_entity SET format_version = 0;
SELECT er.resolve('aged', 1);
CALL er.migrate('aged');
SELECT name FROM aged.golden;

UPDATE aged.er_entity SET format_version = 1;
ALTER TABLE aged.er_tables ADD history text, ADD indexes text[], ADD unique_key boolean, ADD published boolean, ADD bookkeeping boolean;
ALTER TABLE aged.er_requests ADD records bigint[], ADD old_ids bigint[], ADD groups bigint[];
ALTER TABLE aged.er_past_requests ADD records bigint[], ADD old_ids bigint[], ADD groups bigint[];
BEGIN;
CALL er.migrate('aged');
SELECT er.resolve('aged', 1);
ROLLBACK;
CALL er.run('aged');
SELECT format_version FROM aged.er_entity;
SELECT routine, arguments FROM aged.configuration_log WHERE routine = 'migrate';

CALL er.drop_entity('aged');
DROP SCHEMA migrate CASCADE;
