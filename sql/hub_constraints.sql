-- A batch obeys what SQL would, whichever way it writes; and a failed call commits nothing of its caller's.
SET client_min_messages = error;
CREATE SCHEMA hub_constraints;
SET search_path = hub_constraints;
CREATE DOMAIN town AS text;
CREATE TABLE people (id int, name varchar(10), country text, town town);
CREATE TABLE places (id int, person int, kind text);
INSERT INTO people VALUES (1, 'Ann', 'DE', 'Bonn');
INSERT INTO places VALUES (1, 1, 'home');
CALL er.create_entity('party', 'people', exclude => 'id');
CALL er.add_source('party', 'crm', 'people', 'id');
CALL er.add_dataset('party', 'place', 'places', exclude => 'id, person');
CALL er.add_source('party', 'crm', 'places', 'id', dataset => 'place', parent_key => 'person');
CALL er.run('party');
\set VERBOSITY sqlstate

-- A primary key refuses NULL: 23502.
BEGIN;
ALTER TABLE party.golden_place ADD PRIMARY KEY (global_id, kind);
INSERT INTO places VALUES (2, 1, NULL);
CALL er.run('party');
ROLLBACK;

-- A column that was made shorter: 22001.
BEGIN;
ALTER TABLE party.golden ALTER name TYPE varchar(3);
UPDATE people SET name = 'Annabel';
CALL er.run('party');
ROLLBACK;

-- A domain that has come to refuse NULL: 23502.
BEGIN;
ALTER TABLE people ALTER town TYPE text;
ALTER DOMAIN town SET NOT NULL;
UPDATE people SET town = NULL;
CALL er.run('party');
ROLLBACK;

-- A publication's row filter on a column outside the replica identity: 42P10, for an update and for a delete.
BEGIN;
CREATE PUBLICATION german FOR TABLE party.golden WHERE (country = 'DE');
SAVEPOINT published;
UPDATE people SET country = 'FR';
CALL er.run('party');
ROLLBACK TO published;
TRUNCATE people, places;
CALL er.run('party', skip_guard => 'crm');
ROLLBACK;

-- No identity at all: 55000.
BEGIN;
CREATE PUBLICATION everything FOR TABLE party.golden;
ALTER TABLE party.golden REPLICA IDENTITY NOTHING;
UPDATE people SET country = 'FR';
CALL er.run('party');
ROLLBACK;

-- A child table gets a key when a type without equality comes: i stands for an index, and f for all columns.
SELECT relreplident FROM pg_class WHERE oid = 'party.golden_place'::regclass;
CALL er.add_column('party', 'spot', 'point', dataset => 'place');
INSERT INTO places VALUES (2, 1, 'work');
CALL er.run('party');
SELECT relreplident FROM pg_class WHERE oid = 'party.golden_place'::regclass;
SELECT kind, er_no FROM party.golden_place ORDER BY kind;
SELECT kind FROM party.golden_place_as_of(1);
SELECT * FROM er.verify('party');

-- A session's setting stands for work that assigns no transaction ID. It is undone unless the call commits it.
CALL er.create_entity('party', 'people', exclude => 'id', batch_group => 'nightly');
ALTER TABLE people RENAME TO gone;
SET test.work = 'undone';
DO $$ BEGIN SET test.work = 'committed'; CALL er.run('party'); END $$;
DO $$ BEGIN SET test.work = 'committed'; CALL er.run_group('nightly'); END $$;
DO $$ BEGIN SET test.work = 'committed'; CALL er.train('party'); END $$;
DO $$ BEGIN SET test.work = 'committed'; CALL er.reapply('party'); RAISE 'failed'; END $$;
CALL er.run('party', sources => left(set_config('test.work', 'committed', false), 0) || 'crm');
SHOW test.work;
SELECT count(*) AS failed FROM party.batches WHERE status = 'failed';
CALL er.run('party');
SELECT count(*) AS failed FROM party.batches WHERE status = 'failed';

CALL er.drop_entity('party');
DROP SCHEMA hub_constraints CASCADE;
