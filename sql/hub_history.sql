-- Reading the past: as-of functions, compare, changes and the batch log; and pruning it.
\i test/support/hub.sql
CREATE TABLE a (id int, name text, email text);
CREATE TABLE phones (id int, owner int, phone text);
CALL er.create_entity('party', 'a', exclude => 'id');
CALL er.add_dataset('party', 'phone', 'phones', exclude => 'id, owner');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_source('party', 'a', 'phones', 'id', dataset => 'phone', parent_key => 'owner');
CALL er.add_match_rule('party', 'email', 'email');
INSERT INTO a VALUES (1, 'Ann', 'x'), (2, 'Annie', 'y'), (3, 'Bob', 'z');
INSERT INTO phones VALUES (1, 2, '555');
CALL er.run('party', as_of => '2024-03-01');
UPDATE a SET email = 'x' WHERE id = 2;
CALL er.run('party', as_of => '2024-03-02 18:00');
DELETE FROM a WHERE id = 3;
INSERT INTO a VALUES (4, 'Cy', NULL);
CALL er.run('party', as_of => date '2024-03-05');

SELECT * FROM party.golden_as_of(1) ORDER BY 1;
SELECT * FROM party.xref_as_of(2) ORDER BY 2;
SELECT batch, phone.* FROM generate_series(0, 3) batch, party.golden_phone_as_of(batch) phone;
-- A date stands for its end. An untyped literal may be a batch, a date or a time.
SELECT point, (SELECT string_agg(name, ' ' ORDER BY global_id) FROM party.golden_as_of(point))
FROM unnest(ARRAY['0', '2', '2024-02-29', '2024-03-02 17:59', '2024-03-02', '2024-03-04', '2030-01-01']) point;
SELECT (SELECT count(*) FROM party.golden_as_of('2024-03-01')) AS literal, (SELECT count(*) FROM party.golden_as_of(date '2024-03-01')) AS date,
       (SELECT count(*) FROM party.golden_as_of(timestamp '2024-03-02 17:00')) AS timestamp, (SELECT count(*) FROM party.golden_as_of(now())) AS now;
CALL fails('SELECT party.golden_as_of(4)');
CALL fails($$SELECT party.golden_as_of('some day')$$);
CALL fails($$SELECT party.xref_as_of('31/01/2024 10:00')$$);
CALL fails($$SELECT party.golden_phone_as_of('99999999999999999999')$$);
CALL fails($$CALL er.run('party', as_of => '2024-03-04')$$);

SELECT * FROM party.compare(1, 3) ORDER BY 1, 3;
SELECT * FROM party.compare(2, 1) WHERE global_id = 1;
SELECT * FROM party.changes_since(1) ORDER BY batch_id, relation COLLATE "C", global_id;
SELECT batch_id, kind, status, as_of, run_by = session_user AS by_me, config_version, rows_read, rows_inserted, rows_updated,
       rows_deleted, golden_inserted, golden_updated, golden_deleted, finished_at >= started_at AS timed
FROM party.batches ORDER BY 1;

-- Each step can be called alone. What is left waits for the next, which still names the action.
UPDATE a SET email = 'x' WHERE id = 4;
CALL er.stage('party', as_of => '2024-03-06');
SELECT ids(), (SELECT email FROM party.records WHERE source_key = '4');
CALL er.merge_records('party');
SELECT ids(), (SELECT count(*) FROM party.golden) AS golden, (SELECT count(*) FROM er.verify('party')) AS problems;
CALL er.survive_records('party');
SELECT * FROM party.changes_since(3) ORDER BY batch_id, relation COLLATE "C", global_id;

-- What was rolled back can be read by its batch, but never held on its date.
CALL er.rollback('party', 3);
SELECT (SELECT count(*) FROM party.golden_as_of(6)) AS by_batch, (SELECT count(*) FROM party.golden_as_of('2024-03-06')) AS by_date;

-- Pruning frees the older versions, and whatever needs them is refused. Retired IDs still resolve.
CALL er.prune_history('party', before_batch => 3);
SELECT count(*) FROM party.er_past_golden WHERE name IN ('Ann', 'Bob');
SELECT * FROM party.golden_as_of(3) ORDER BY 1;
SELECT er.resolve('party', 2), (SELECT count(*) FROM party.changes_since(3)) AS changes;
CALL fails('SELECT party.golden_as_of(2)');
CALL fails($$SELECT party.xref_as_of('2024-03-01')$$);
CALL fails('SELECT party.changes_since(2)');
CALL fails('SELECT party.compare(2, 3)');
CALL fails($$CALL er.rollback('party')$$);
CALL fails($$CALL er.prune_history('party', 99)$$);
CALL er.rollback('party', 6);
INSERT INTO a VALUES (3, 'Bob', 'z');
CALL er.run('party');
SELECT ids();

-- er.verify finds what was broken behind the hub's back, and a rebuild mends it.
SELECT * FROM er.verify('party');
UPDATE party.golden SET name = 'Wrong' WHERE global_id = 1;
DELETE FROM party.golden WHERE global_id = 3;
DELETE FROM party.xref WHERE source_key = '4';
SELECT * FROM er.verify('party') ORDER BY problem COLLATE "C", relation COLLATE "C", key;
CALL er.run('party', rebuild => true);
SELECT ids(), (SELECT count(*) FROM er.verify('party')) AS problems;
CALL clean_up();
