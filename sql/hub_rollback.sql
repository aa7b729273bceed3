-- er.rollback
\i test/support/hub.sql
CREATE TABLE a (id int, name text, email text, age text);
CREATE TABLE shape (name text, email text, age int);
CALL er.create_entity('party', 'shape');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_match_rule('party', 'email', 'email', max_shared => 2);
CALL er.add_match_rule('party', 'name', 'name', review => true);
UPDATE party.guid_policy SET manual_approval = true WHERE action = 'merge';

-- All that users can see of the data, but for the batches that wrote it.
CREATE FUNCTION everything() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  relation text;
  part text;
  whole text := '';
BEGIN
  FOREACH relation IN ARRAY '{records, xref, golden, lineage, rejects, violations, requests, reviews, decisions, common_keys}'::text[] LOOP
    EXECUTE format('SELECT string_agg(line, '''' ORDER BY line) FROM party.%I r, text(to_jsonb(r) - ''batch_id'') line', relation) INTO part;
    whole := concat(whole, relation, part);
  END LOOP;
  RETURN whole;
END $$;
CREATE TABLE states AS SELECT 0::bigint AS batch, everything();
CREATE VIEW now_as_after AS SELECT array_agg(batch ORDER BY batch) AS batches FROM states WHERE everything = everything();
CREATE PROCEDURE note() LANGUAGE sql AS 'INSERT INTO states SELECT max(batch_id), everything() FROM party.batches';

CALL fails($$CALL er.rollback('party')$$);
INSERT INTO a VALUES (1, 'Ann', 'x', '30'), (2, 'Bob', 'y', 'old'), (3, 'Cy', 'z', NULL), (4, 'Di', 'z', NULL), (5, 'Ed', 'v', NULL);
CALL er.run('party', as_of => '2024-03-01');
CALL note();
-- A request, a review, a reject, a common key and a delete
UPDATE a SET email = 'x', age = '40' WHERE id = 2;
UPDATE a SET name = 'Cy' WHERE id = 4;
DELETE FROM a WHERE id = 5;
INSERT INTO a VALUES (6, 'Fay', 'z', NULL), (NULL, 'Nobody', NULL, NULL);
CALL er.run('party', as_of => '2024-03-02');
CALL note();
SET client_min_messages = notice;

-- Calling it twice goes back two, and undoing the first run empties the entity.
CALL er.rollback('party');
TABLE now_as_after;
CALL er.rollback('party');
TABLE now_as_after;
CALL fails($$CALL er.rollback('party')$$);
-- The undoing can be undone, and so can that.
CALL er.rollback('party', to_batch => 2);
TABLE now_as_after;
CALL er.rollback('party', to_batch => 3);
TABLE now_as_after;
-- The floor of as_of goes back too.
CALL er.run('party', as_of => '2024-03-01 12:00');
CALL note();
CALL fails($$CALL er.run('party', as_of => '2024-03-01')$$);

-- Stewards' work takes force.
CALL er.approve('party', 2);
CALL er.override('party', 1, 'name', 'Anna');
CALL note();
CALL fails($$CALL er.rollback('party')$$);
CALL fails($$CALL er.rollback('party', 8)$$);
CALL er.rollback('party', 7, force => true);
TABLE now_as_after;
CALL er.rollback('party', 9);
TABLE now_as_after;
CALL fails($$CALL er.rollback('party', 99)$$);
SELECT batch_id, kind, as_of FROM party.batches ORDER BY 1;

-- Configuration stays as it is, so the next run applies it again.
SET client_min_messages = warning;
ALTER TABLE a ADD city text DEFAULT 'Oslo';
CALL er.add_column('party', 'city', 'text');
CALL er.set_survivorship('party', 'age: min');
CALL er.run('party');
CALL er.rollback('party');
SELECT name, age, city FROM party.golden WHERE global_id = 1;
CALL er.run('party');
SELECT name, age, city FROM party.golden WHERE global_id = 1;
SELECT count(*) FROM er.verify('party');
CALL clean_up();
