-- Users' hooks, and their triggers, indexes, views and publications on the published tables.
\i test/support/hub.sql
CREATE TABLE a (id int, name text, email text);
CREATE TABLE b (LIKE a);
CREATE TABLE log (n serial, line text);
CREATE FUNCTION logged() RETURNS SETOF text LANGUAGE sql AS $$
  WITH taken AS (DELETE FROM log RETURNING *) SELECT line FROM taken ORDER BY n
$$;
CALL er.create_entity('party', 'a', exclude => 'id');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_source('party', 'b', 'b', 'id');
CALL er.add_match_rule('party', 'name', 'name');

-- Each hook sees the steps before it. One at post_landing can still change what is read.
CREATE PROCEDURE look(entity text, batch_id bigint, source text, relation text) LANGUAGE sql AS $$
  INSERT INTO log (line)
  SELECT format('%s %s %s %s: %s records, %s xref, %s golden', entity, batch_id, coalesce(source, '-'), coalesce(relation, '-'),
                (SELECT count(*) FROM party.records), (SELECT count(*) FROM party.xref), (SELECT count(*) FROM party.golden))
$$;
CREATE FUNCTION fill(entity text, batch_id bigint, source text, relation text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('TRUNCATE %1$s; INSERT INTO %1$s VALUES (1, $1, $1 || ''@x'')', relation) USING source;
END $$;
CALL er.add_hook('party', 'post_landing', 'fill');
CALL er.add_hook('party', 'post_landing', 'look');
CALL er.add_hook('party', 'post_stage', 'look');
CALL er.add_hook('party', 'post_merge', 'landing.look(text, bigint, text, text)');
CALL er.add_hook('party', 'post_survive', 'look');
CALL er.add_hook('party', 'post_survive', 'look');
CALL er.run('party');
SELECT logged();
CALL er.drop_hook('party', 'post_landing');
CALL er.stage('party', sources => 'b');
SELECT logged();

-- A hook's error fails the batch, with the hook's own SQLSTATE. A hook can neither commit nor start a batch.
CREATE PROCEDURE misbehave(entity text, batch_id bigint, source text, relation text) LANGUAGE plpgsql AS $$
BEGIN
  CASE (SELECT name FROM a)
    WHEN 'raise' THEN RAISE check_violation USING MESSAGE = 'not tonight';
    WHEN 'commit' THEN COMMIT;
    ELSE CALL er.run(entity);
  END CASE;
END $$;
CALL er.add_hook('party', 'post_survive', 'misbehave');
UPDATE a SET name = 'raise';
CALL fails($$CALL er.run('party')$$);
UPDATE a SET name = 'commit';
CALL er.run('party');
UPDATE a SET name = 'run';
CALL er.run('party');
SELECT (SELECT string_agg(name, ' ' ORDER BY name) FROM party.golden) AS names, (SELECT count(*) FROM log) AS logged;
CALL er.drop_entity('party');

-- Triggers see an insert, an update or a delete for each changed row, from the first load on, and in a rollback.
CALL er.create_entity('party', 'a', exclude => 'id');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_match_rule('party', 'name', 'name');
CALL er.set_survivorship('party', 'email: max');
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO log (line) VALUES (concat_ws(' ', TG_TABLE_NAME, TG_OP, OLD::text, NEW::text));
  RETURN NULL;
END $$;
CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON party.golden FOR EACH ROW EXECUTE FUNCTION note();
CREATE CONSTRAINT TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON party.xref INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note();
CREATE VIEW people AS SELECT name, email FROM party.golden;
TRUNCATE a;
INSERT INTO a VALUES (1, 'Ann', 'a@x'), (2, 'Annie', 'b@x'), (3, 'Bob', 'c@x');
CALL er.run('party');
SELECT logged() COLLATE "C" ORDER BY 1;
UPDATE a SET name = 'Ann' WHERE id = 2;
CALL er.run('party');
SELECT logged() COLLATE "C" ORDER BY 1;
CALL er.rollback('party');
SELECT logged() COLLATE "C" ORDER BY 1;
DROP FUNCTION note CASCADE;

-- Indexes are kept. A unique one lets a value pass from an entity that ends to one that lives on, and back in a rollback.
CREATE UNIQUE INDEX one_email ON party.golden (lower(email));
CREATE INDEX some_names ON party.golden USING hash (name) WHERE name <> 'Bob';
CALL er.run('party');
CALL er.rollback('party');
CALL er.rollback('party', 4);
SET enable_seqscan = off;
SELECT global_id, email FROM party.golden WHERE lower(email) = 'b@x' AND name = 'Ann';
RESET enable_seqscan;
-- What it forbids fails the batch, as does a CHECK.
UPDATE a SET email = 'B@x' WHERE id = 3;
CALL fails($$CALL er.run('party')$$);
DROP INDEX party.one_email;
ALTER TABLE party.golden ADD CONSTRAINT lower_case CHECK (email = lower(email));
CALL fails($$CALL er.run('party')$$);
ALTER TABLE party.golden DROP CONSTRAINT lower_case;
-- Values that change places take a constraint that is checked at the end.
ALTER TABLE party.golden ADD UNIQUE (name) INITIALLY DEFERRED;
UPDATE a SET name = CASE name WHEN 'Bob' THEN 'Ann' ELSE 'Bob' END;
CALL er.run('party');
-- A foreign key keeps an entity from ending.
CREATE TABLE orders (customer bigint REFERENCES party.golden);
INSERT INTO orders VALUES (3);
DELETE FROM a WHERE id = 3;
CALL fails($$CALL er.run('party')$$);
DROP TABLE orders;

SET client_min_messages = error;
CREATE PUBLICATION hub_user_objects FOR TABLE party.golden, party.xref;
CALL er.run('party');
DROP PUBLICATION hub_user_objects;
TABLE people;
CALL clean_up();
