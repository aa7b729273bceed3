-- A steward's own calls: regrouping, overrides, er.release and er.explain.
\i test/support/hub.sql
CREATE TABLE a (id int, email text, phone text, tax text, born date, tags int[]);
CREATE TABLE b (LIKE a);
CALL er.create_entity('party', 'a', exclude => 'id');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_source('party', 'b', 'b', 'id', duplicate_free => true);
CALL er.add_match_rule('party', 'email', 'email');
CALL er.add_match_rule('party', 'phone', 'phone');
CALL er.add_conflict_rule('party', 'tax', 'tax');
INSERT INTO a VALUES (1, 'x', NULL, NULL, '2000-01-01'), (2, 'x', '5'  , NULL, NULL), (3, NULL, '5', NULL, NULL);
INSERT INTO b VALUES (1, 'y', NULL, 't1', '1990-01-01'), (2, 'z', NULL, 't2', NULL);
CALL er.run('party');

-- The IDs after a call. It shows at once, so a run with the same data changes nothing.
CREATE FUNCTION after(call text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE call;
  ASSERT NOT EXISTS (SELECT FROM er.verify('party'));
  ASSERT tables_written_by('CALL er.run(''party'')') = 'batch_steps batches';
  RETURN ids();
END $$;
\pset format unaligned
\pset tuples_only on
SELECT ids();
SELECT kind, source_name, source_key, other_source, other_key, attribute, value, rule FROM er.explain('party', 1);

-- The chain 1-2-3: a steward splits 2 out, and 1 and 3 stay together.
SELECT after($$CALL er.split('party', 1, ARRAY[('a', '2')], comment => 'a twin')$$);
SELECT decision_id, kind, comment, decided_by = session_user, records FROM party.decisions;
SELECT rule, detail FROM er.explain('party', 1) WHERE kind = 'link';
-- The newest decision wins, and the older one holds again once that is released.
SELECT after($$CALL er.merge('party', ARRAY[1, 4], keep_id => 4)$$);
SELECT after($$CALL er.release('party', 2)$$);
SELECT after($$CALL er.release('party', 1)$$);

-- A steward outranks conflict rules and duplicate_free. The decision outlasts a record's absence.
SELECT after($$CALL er.merge('party', '{2, 3}')$$);
SELECT after($$DELETE FROM b WHERE id = 2; CALL er.run('party')$$);
SELECT after($$INSERT INTO b VALUES (2, 'z', NULL, 't2'); CALL er.run('party')$$);

-- Those who are left keep their IDs, however few they are, and so does the target. Keys need not be text.
SELECT after($$CALL er.create_group('party', ARRAY[('a', 1), ('a', 2), ('b', 1)])$$);
SELECT after($$CALL er.rearrange('party', ARRAY[('a', '1'), ('a', '2')], 2)$$);
SELECT global_id, change, action, successors FROM party.changes
WHERE relation = 'xref' AND batch_id = (SELECT max(batch_id) FROM party.batches WHERE kind = 'rearrange') ORDER BY 1;
-- Without persist_manual_action, each entity that a call changes gets a new ID.
BEGIN;
UPDATE party.guid_policy SET persist_manual_action = false;
SELECT after($$CALL er.split('party', 2, ARRAY[('b', '2')])$$);
SELECT after($$CALL er.merge('party', '{4, 6}')$$);
ROLLBACK;

-- An override pins a value of any type, or NULL, through later runs.
CALL er.override('party', 2, 'born', date '1980-02-03');
CALL er.override('party', 2, 'tags', ARRAY[1, 2]);
CALL er.override('party', 2, 'phone', NULL);
CALL er.override('party', 6, 'born', '1970-04-05', comment => 'from her passport');
UPDATE a SET born = '2001-01-01' WHERE id = 1;
CALL er.run('party');
SELECT global_id, phone, born, tags FROM party.golden ORDER BY 1;
SELECT attribute, source_name, source_key, rule FROM party.lineage WHERE global_id = 2 AND rule = 'override' ORDER BY 1;
-- It goes with the record whose value it replaced, else the most preferred. In a merge the newest wins.
CALL er.rearrange('party', ARRAY[('a', '1')], 4);
SELECT global_id, born, tags FROM party.golden ORDER BY 1;
CALL er.merge('party', '{4, 6}');
SELECT born FROM party.golden WHERE global_id = 4;
SELECT decision_id AS pin FROM party.decisions WHERE comment = 'from her passport' \gset
CALL er.release('party', :pin);
SELECT born FROM party.golden WHERE global_id = 4;

CALL fails($$CALL er.merge('party', '{2, 6}')$$);
CALL fails($$CALL er.merge('party', '{2, 2}')$$);
CALL fails($$CALL er.merge('party', '{2, NULL}')$$);
CALL fails($$CALL er.merge('party', '{2, 4}', keep_id => 6)$$);
CALL fails($$CALL er.split('party', 2, ARRAY[('a', '1')])$$);
CALL fails($$CALL er.split('party', 2, ARRAY[('a', '2'), ('b', '2')])$$);
CALL fails($$CALL er.create_group('party', ARRAY[('a', '9')])$$);
CALL fails($$CALL er.create_group('party', ARRAY[('a', '1', 'x')])$$);
CALL fails($$CALL er.create_group('party', '{}')$$);
CALL fails($$CALL er.rearrange('party', ARRAY[('a', '1')], NULL)$$);
CALL fails($$CALL er.override('party', 2, 'bron', 'x')$$);
CALL fails($$CALL er.override('party', 2, 'born', '03/04/2001')$$);
CALL fails($$CALL er.override('party', 2, 'born', 17)$$);
CALL fails($$CALL er.release('party', 99)$$);
CALL fails($$SELECT er.explain('party', 6)$$);
CALL clean_up();
