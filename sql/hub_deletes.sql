-- The three delete modes, deleted_when and record_state.
\i test/support/hub.sql
CREATE TABLE a (id int, name text, email text);
CREATE TABLE b (LIKE a, closed boolean);
CREATE TABLE c (LIKE a);
CALL er.create_entity('party', 'a', exclude => 'id');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_source('party', 'b', 'b', 'id', delete_mode => 'ignore', deleted_when => 'closed');
CALL er.add_source('party', 'c', 'c', 'id', delete_mode => 'direct');
CALL er.add_match_rule('party', 'email', 'email');
CREATE VIEW stored AS SELECT source_name || source_key AS record, name, record_state FROM party.records WHERE source_key <> '9' ORDER BY 1;
INSERT INTO a VALUES (1, 'Ann', 'ann@x'), (2, 'Bob', 'bob@x'), (9, 'Stays', NULL);
INSERT INTO b VALUES (1, 'Annie', 'ann@x'), (9, 'Stays', NULL);
INSERT INTO c VALUES (2, 'Bobby', 'bob@x'), (9, 'Stays', NULL);
CALL er.run('party');
SELECT ids();

-- consensus: the entity lives on, and the deleted record supplies no value. ignore: absence means nothing.
DELETE FROM a WHERE id = 1;
DELETE FROM b WHERE id = 1;
CALL er.run('party');
TABLE stored;
SELECT name FROM party.golden WHERE global_id = 1;

-- deleted_when deletes even so. With its last record the entity goes, and both records are "deleted".
INSERT INTO b VALUES (1, NULL, NULL, true);
CALL er.run('party');
TABLE stored;
SELECT ids();
SELECT tables_written_by($$CALL er.run('party')$$);

-- A deleted record matches nothing: a newcomer with its email gets an ID of its own.
INSERT INTO a VALUES (3, 'Another Ann', 'ann@x');
CALL er.run('party');
SELECT ids();

-- direct: the delete withholds the records then in its entity, but not one that comes later.
DELETE FROM c WHERE id = 2;
CALL er.run('party');
INSERT INTO b VALUES (2, 'Robert', 'bob@x');
CALL er.run('party');
TABLE stored;
SELECT ids();
SELECT decision_id, kind, records FROM party.decisions;

-- When it returns they are free.
DELETE FROM b WHERE id = 2;
INSERT INTO b VALUES (2, NULL, NULL, true);
INSERT INTO c VALUES (2, 'Bobby', 'bob@x');
CALL er.run('party');
SELECT ids(), (SELECT count(*) FROM party.decisions) AS decisions;

-- er.release frees them too, and the next run does not withhold them again.
DELETE FROM c WHERE id = 2;
CALL er.run('party');
CALL er.release('party', 2);
SELECT global_id, name FROM party.golden WHERE email = 'bob@x';
SELECT tables_written_by($$CALL er.run('party')$$);
SELECT * FROM stored WHERE record LIKE '_2';
CALL clean_up();
