-- Changes that wait for approval, and doubtful links.
\i test/support/hub.sql
CREATE TABLE a (id text, email text, name text);
CALL er.create_entity('party', 'a', exclude => 'id');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_match_rule('party', 'email', 'email');

-- The IDs after a statement and a run, with the requests that are pending or that those two have settled.
CREATE FUNCTION after(statement text, OUT ids text, OUT requests text) LANGUAGE plpgsql AS $$
DECLARE
  last_batch bigint := (SELECT max(batch_id) FROM party.batches);
BEGIN
  EXECUTE statement;
  CALL er.run('party');
  ASSERT NOT EXISTS (SELECT FROM er.verify('party'));
  SELECT ids(), string_agg(concat_ws(' ', request_id, action, status), ', ' ORDER BY request_id) INTO ids, requests
  FROM party.requests WHERE status = 'pending' OR batch_id > last_batch;
END $$;
\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
UPDATE party.guid_policy SET manual_approval = true WHERE action = 'merge';
SELECT * FROM after($$INSERT INTO a VALUES ('1', 'x', 'Al'), ('2', 'y', 'Bo')$$);

-- The merge waits. Values still update, and later runs leave the request alone.
SELECT * FROM after($$UPDATE a SET email = 'x', name = 'Bob' WHERE id = '2'$$);
SELECT global_id, email, name FROM party.golden ORDER BY 1;
SELECT global_ids, records_before, records_after FROM party.requests;
SELECT tables_written_by($$CALL er.run('party', rebuild => true)$$);

-- A third record that matches does not carry it through, and waits without an ID.
SELECT * FROM after($$INSERT INTO a VALUES ('3', 'x', 'Cy')$$);
CALL fails($$CALL er.approve('party', 1)$$);
-- Deletes apply. What replaces a request needs approval whatever its action.
SELECT * FROM after($$DELETE FROM a WHERE id = '1'$$);
SELECT * FROM after($$INSERT INTO a VALUES ('1', 'x', 'Al')$$);
SELECT * FROM after($$CALL er.approve('party', 4, comment => 'the same person')$$);
SELECT kind, comment FROM party.batches WHERE comment IS NOT NULL;

-- Approval leaves no decision, so the rules split them again. keep_id picks the ID that stays.
SELECT * FROM after($$UPDATE a SET email = 'z' WHERE id = '1'$$);
SELECT * FROM after($$UPDATE a SET email = 'x' WHERE id = '1'$$);
CALL fails($$CALL er.approve('party', 5, keep_id => 1)$$);
SELECT * FROM after($$CALL er.approve('party', 5, keep_id => 3)$$);

-- A request whose cause goes away is superseded by nothing.
UPDATE party.guid_policy SET manual_approval = true WHERE action IN ('split', 'add');
SELECT * FROM after($$UPDATE a SET email = 'z' WHERE id = '1'$$);
SELECT * FROM after($$UPDATE a SET email = 'x' WHERE id = '1'$$);

-- A rejection holds the old grouping, gives each waiting record an ID of its own, and is not asked again.
SELECT * FROM after($$UPDATE a SET email = 'z' WHERE id = '1'$$);
SELECT * FROM after($$CALL er.reject('party', 7)$$);
SELECT * FROM after($$INSERT INTO a VALUES ('4', 'x', 'Di'), ('5', 'x', 'Ed')$$);
SELECT * FROM after($$CALL er.reject('party', 8)$$);
CALL fails($$CALL er.reject('party', 8)$$);
-- Joining two of its groups leaves the third apart.
SELECT * FROM after($$CALL er.merge('party', '{3, 4}')$$);
-- Once it is released, the question comes back.
SELECT * FROM after($$CALL er.release('party', 2)$$);
-- A rollback takes an answer back.
SELECT max(batch_id) AS unanswered FROM party.batches \gset
CALL er.approve('party', 9);
CALL er.rollback('party', :unanswered, force => true);
SELECT * FROM after('SELECT');

-- er.review settles a doubtful link either way, for good.
CALL er.drop_entity('party');
TRUNCATE a;
CALL er.create_entity('party', 'a', exclude => 'id');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_match_rule('party', 'name', 'name', review => true);
SELECT * FROM after($$INSERT INTO a VALUES ('1', 'x', 'Al'), ('2', 'y', 'Al'), ('3', 'z', 'Bo'), ('4', 'w', 'Bo')$$);
SELECT review_id, global_id_a, global_id_b, rule FROM party.reviews ORDER BY 1;
SELECT * FROM after($$CALL er.review('party', 1, is_match => true); CALL er.review('party', 2, is_match => false)$$);
SELECT count(*) FROM party.reviews;
CALL fails($$CALL er.review('party', 2, true)$$);
SELECT * FROM after($$CALL er.add_match_rule('party', 'name', 'name'); UPDATE a SET name = 'Cy' WHERE id = '2'$$);
CALL clean_up();
