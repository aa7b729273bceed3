-- er.erase. Every value of the person to be erased holds "secret".
\i test/support/hub.sql
CREATE TABLE a (id text, name text, email text, age text);
CREATE TABLE d (LIKE a);
CREATE TABLE homes (id text, owner text, street text);
CREATE TABLE shape (name text, email text, age int);
CALL er.create_entity('party', 'shape');
CALL er.add_dataset('party', 'home', 'homes', exclude => 'id, owner');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_source('party', 'd', 'd', 'id', load => 'delta', on_bad_value => 'reject');
CALL er.add_source('party', 'a', 'homes', 'id', dataset => 'home', parent_key => 'owner');
CALL er.add_match_rule('party', 'email', 'email');
CALL er.add_match_rule('party', 'name', 'name', max_shared => 2, review => true);
CALL er.add_cleanser('party', 'upper', 'name', 'upper(name)');

-- The entity's tables in which the word stands, as a dump would show them.
CREATE FUNCTION tables_holding(word text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  relation text;
BEGIN
  FOR relation IN SELECT tablename FROM pg_tables WHERE schemaname = 'party' ORDER BY tablename LOOP
    RETURN QUERY EXECUTE format('SELECT DISTINCT %1$L FROM party.%1$I r WHERE r::text ILIKE $1', relation) USING '%' || word || '%';
  END LOOP;
END $$;

INSERT INTO a VALUES ('1', 'Bob', 'bob@x', NULL), ('2', 'Twin', 'twin@x', NULL), ('secret 1', 'secret name', 'secret@x', 'secret age'),
                     ('secret 2', 'secret name', 'secret@old', NULL), ('secret 3', 'secret name', 'secret@old', NULL);
INSERT INTO d VALUES ('secret 4', 'secret d', 'secret@x', NULL);
INSERT INTO homes VALUES ('secret h', 'secret 1', 'secret street'), ('h1', '1', 'High St'), ('h2', 'secret 1', 'secret lane');
CALL er.run('party');
-- She loses a record, merges with the rest, is wrongly joined to a twin and parted again, and has a reject and an override.
DELETE FROM a WHERE id = 'secret 3';
UPDATE homes SET owner = '1', street = 'Low St' WHERE id = 'h2';
CALL er.run('party');
UPDATE a SET email = 'secret@x' WHERE id = 'secret 2';
UPDATE d SET age = 'secret too';
CALL er.run('party');
CALL er.merge('party', '{2, 3}', keep_id => 3, comment => 'secret reason');
CALL er.split('party', 3, ARRAY[('a', '2')], comment => 'not secret name after all');
CALL er.override('party', 3, 'name', 'secret pin', comment => 'secret comment');
CALL er.add_match_rule('party', 'bad', $$CASE WHEN email LIKE 's%' THEN email::int END$$);
CALL er.run('party');
CALL er.drop_rule('party', 'bad');
SELECT ids(), (SELECT count(*) > 10 FROM tables_holding('secret')) AS is_everywhere;

CALL fails($$CALL er.erase('party', 4)$$);
CALL fails($$CALL er.erase('party', 99)$$);
SET client_min_messages = notice;
CALL er.erase('party', 3);
SELECT * FROM tables_holding('secret');
SELECT global_id, relation, change FROM party.changes_since(7) ORDER BY relation COLLATE "C";
-- Her ID leads to nobody, not even to the twin who once had it.
SELECT count(*) FROM er.resolve('party', 3);
CALL fails($$CALL er.erase('party', 3)$$);

-- Neither the next load nor a rollback brings her back, and the others keep their past.
CALL er.run('party');
CALL er.rollback('party', 4, force => true);
SELECT ids(), (SELECT name FROM party.golden WHERE global_id = 3);
CALL er.rollback('party', 1, force => true);
SELECT * FROM er.verify('party');
CALL er.run('party');
SELECT ids();
SELECT global_id, street FROM party.golden_home ORDER BY 2;
SELECT * FROM tables_holding('secret');
SELECT * FROM er.verify('party');

-- A person whose records are all deleted can be erased too.
DELETE FROM a WHERE id = '2';
CALL er.run('party');
CALL er.erase('party', 2);
SELECT * FROM tables_holding('twin');

-- One who was only ever rejected has no ID, and is erased by key. So is one of whom only a child row has come.
SET client_min_messages = warning;
INSERT INTO d VALUES ('ghost 1', 'ghost', 'ghost@x', 'ghost age');
INSERT INTO homes VALUES ('h3', 'ghost 2', 'ghost street');
CALL er.run('party');
UPDATE d SET age = 'ghost again' WHERE id = 'ghost 1';
CALL er.run('party');
CALL fails($$CALL er.erase('party', 'a', '1')$$);
CALL fails($$CALL er.erase('party', 'a', 'ghost 1')$$);
CALL er.erase('party', 'd', 'ghost 1');
CALL er.erase('party', 'a', 'ghost 2');
UPDATE d SET age = '40';
INSERT INTO a VALUES ('3', 'Cy');
CALL er.stage('party');
CALL fails($$CALL er.erase('party', 'a', '3')$$);
CALL er.run('party');
SELECT * FROM tables_holding('ghost');
SELECT * FROM er.verify('party');
CALL clean_up();
