-- Global IDs across runs: each action, who keeps an ID, reclaiming, er.resolve and guid_policy.
\i test/support/hub.sql
CREATE TABLE a (id text, email text, phone text);
CALL er.create_entity('party', 'a', exclude => 'id');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_match_rule('party', 'email', 'email');
CALL er.add_match_rule('party', 'phone', 'phone');

-- Runs after an edit, and gives the IDs and what the batch logged for xref.
CREATE FUNCTION after(edit text, OUT ids text, OUT changes text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE edit;
  CALL er.run('party');
  ids := ids();
  SELECT string_agg(concat_ws(' ', global_id, action, successors), ', ' ORDER BY global_id) INTO changes
  FROM party.changes WHERE relation = 'xref' AND batch_id = (SELECT max(batch_id) FROM party.batches);
END $$;
\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
SELECT * FROM after($$INSERT INTO a VALUES ('1', 'x', '1'), ('2', 'y', '2'), ('3', 'y', NULL)$$);

-- Two new rows that match only each other, and one that bridges two entities: the larger keeps its ID.
SELECT * FROM after($$INSERT INTO a VALUES ('4', 'x', '2'), ('5', 'z', NULL), ('6', 'Z ', NULL)$$);
SELECT er.resolve('party', 1), er.resolve('party', 2);
SELECT count(*) FROM er.resolve('party', 99);

-- The same rows in another order, after a rule edit that changes no cluster, and a rebuild: the same IDs.
CREATE TABLE reversed AS SELECT * FROM a ORDER BY id DESC;
SELECT * FROM after($$TRUNCATE a; INSERT INTO a TABLE reversed; CALL er.add_match_rule('party', 'email', 'lower(email)')$$);
SELECT tables_written_by($$CALL er.run('party', rebuild => true)$$);

-- add, delete, a split that the larger part wins, and a split that the least record wins
SELECT * FROM after($$INSERT INTO a VALUES ('7', 'z', NULL)$$);
SELECT * FROM after($$DELETE FROM a WHERE id = '7'$$);
SELECT * FROM after($$DELETE FROM a WHERE id = '4'$$);
SELECT * FROM after($$UPDATE a SET email = 'w' WHERE id = '5'$$);
-- A merge of equals keeps the lowest ID. Then a split and a merge at once.
SELECT * FROM after($$UPDATE a SET email = 'x' WHERE id = '6'$$);
SELECT * FROM after($$UPDATE a SET email = 'w' WHERE id = '3'$$);
-- A retired ID leads to where its last members are now.
SELECT id, array(SELECT er.resolve('party', id)) FROM generate_series(1, 5) id;

-- Two records share an ID, both are deleted, and both return unlinked: one gets the old ID, the other a new one.
SELECT * FROM after($$DELETE FROM a WHERE id IN ('1', '6')$$);
SELECT count(*) FROM er.resolve('party', 4);
SELECT * FROM after($$INSERT INTO a VALUES ('1', 'p', NULL), ('6', 'q', NULL)$$);
-- A record that left a living entity has no claim on its ID.
SELECT * FROM after($$DELETE FROM a WHERE id = '3'$$);
SELECT * FROM after($$DELETE FROM a WHERE id = '5'$$);
SELECT * FROM after($$INSERT INTO a VALUES ('3', 'r', NULL)$$);

-- An ID is not issued again after a rollback.
CALL er.rollback('party');
SELECT * FROM after('SELECT');

-- Without persist_guid every cluster of the change set gets a new ID, but "add" and "delete" always persist.
UPDATE party.guid_policy SET persist_guid = false;
SELECT * FROM after($$UPDATE a SET email = 'p' WHERE id = '6'$$);
SELECT * FROM after($$INSERT INTO a VALUES ('8', 'p', NULL)$$);
SELECT * FROM after($$DELETE FROM a WHERE id = '8'$$);
SELECT * FROM after($$UPDATE a SET email = 'q' WHERE id = '6'$$);
UPDATE party.guid_policy SET persist_guid = true, manual_approval = true WHERE action IN ('split', 'delete');
SELECT action, persist_guid, manual_approval, persist_manual_action, fixed FROM party.effective_guid_policy ORDER BY action COLLATE "C";
SELECT count(*) FROM er.verify('party');
CALL clean_up();
