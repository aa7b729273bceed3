-- Giving and dropping child datasets.
\i test/support/hub.sql
CREATE TABLE people AS SELECT 1 AS id, 'Ann' AS name;
CREATE TABLE phones (id int, owner int, phone text, until date);
INSERT INTO phones VALUES (1, 1, '555'), (2, 9, '556');
CALL er.create_entity('party', 'people', 'id');
CALL er.add_source('party', 'a', 'people', 'id');
CREATE VIEW objects AS
SELECT (SELECT count(*) FROM pg_class WHERE relnamespace = to_regnamespace('party') AND relkind IN ('r', 'v')) +
       (SELECT count(*) FROM pg_proc WHERE pronamespace = to_regnamespace('party')) AS count;
CREATE TABLE earlier AS TABLE objects;
CREATE PROCEDURE add_phones() LANGUAGE plpgsql AS $$
BEGIN
  CALL er.add_dataset('party', 'Phone no', 'phones', 'id, owner', end_date_column => 'until');
  CALL er.add_source('party', 'a', 'phones', 'id', dataset => 'Phone no', parent_key => 'owner');
  CALL er.add_check('party', 'has_phone', 'phone IS NOT NULL', dataset => 'Phone no');
  CALL er.set_survivorship('party', dataset => 'Phone no', keep => 'all');
END $$;
CALL add_phones();
CALL er.run('party');
CALL fails($$CALL er.drop_column('party', 'until', 'Phone no')$$);

-- A feed whose rows can have no parent is pointed out.
BEGIN;
SET LOCAL client_min_messages = notice;
CALL er.add_source('party', 'b', 'phones', 'id', dataset => 'Phone no', parent_key => 'owner');
CALL er.add_source('party', 'a', 'phones', 'id', dataset => 'Phone no', parent_key => 'owner, id');
ROLLBACK;

CALL fails($$CALL er.drop_dataset('party', 'phone no')$$);
CALL fails($$CALL er.drop_dataset('party', '')$$);
CALL fails($$CALL er.drop_dataset('party', NULL)$$);
CREATE VIEW mine AS TABLE party."golden_Phone no";
CALL fails($$CALL er.drop_dataset('party', 'Phone no')$$);
DROP VIEW mine;
CALL er.drop_dataset('party', 'Phone no');
SELECT (TABLE objects) - (TABLE earlier) AS left_over, (SELECT count(*) FROM party.rejects) AS rejects,
       (SELECT string_agg(relation, ' ' ORDER BY relation) FROM party.changes) AS changes;
CALL er.run('party');
CALL er.rollback('party', to_batch => 1);
SELECT count(*) AS faults FROM er.verify('party');

-- The name is free again.
CALL add_phones();
CALL er.run('party');
SELECT global_id, phone, (SELECT count(*) FROM party.rejects) AS rejects FROM party."golden_Phone no";
SELECT count(*) AS faults FROM er.verify('party');
CALL clean_up();
