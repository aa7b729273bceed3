-- Keys that many records share: the limit on reviews, conflicts, and a rejected request.
\i test/support/hub.sql
CREATE TABLE a (id text, block text, tax text);
INSERT INTO a SELECT lpad(n::text, 4, '0'), CASE WHEN n <= 150 THEN 'x' END, n FROM generate_series(1, 2000) n;
CALL er.create_entity('party', 'a', exclude => 'id');
CALL er.add_source('party', 'a', 'a', 'id');
CALL er.add_match_rule('party', 'block', 'block', review => true, max_shared => 1000);
CREATE VIEW reviewed AS
SELECT count(*) AS reviews, max(key_b) FILTER (WHERE key_a = '0001') AS last_for_first, (SELECT count(*) FROM er.verify('party')) AS faults
FROM party.reviews;

-- 50 records have 100 reviews each, and the others 99 down to none: 5000 + 4950.
CALL er.run('party');
TABLE reviewed;

-- A settled pair makes room for the next, and so does a record that leaves: 4900 + 4950.
SELECT review_id FROM party.reviews WHERE (key_a, key_b) = ('0001', '0002') \gset
CALL er.review('party', :review_id, false);
TABLE reviewed;
DELETE FROM a WHERE id = '0003';
CALL er.run('party');
TABLE reviewed;

-- Under a conflict rule the block falls into one cluster for each of its ten values.
CALL er.drop_rule('party', 'block');
CALL er.add_match_rule('party', 'block', 'block', max_shared => 1000);
CALL er.add_conflict_rule('party', 'tax', 'tax');
UPDATE a SET tax = id::int % 10 WHERE block = 'x';
CALL er.run('party');
SELECT count(*) AS clusters FROM party.golden WHERE block = 'x';

-- A rejected merge leaves them so.
CALL er.drop_rule('party', 'tax');
UPDATE party.guid_policy SET manual_approval = true WHERE action = 'merge';
CALL er.run('party');
CALL er.reject('party', 1);
CALL er.run('party');
SELECT count(*) AS clusters, (SELECT string_agg(status, ' ') FROM party.requests) AS requests FROM party.golden WHERE block = 'x';

-- Records 1 and 2 conflict, but both join record 3, whose cluster a steward has given both of their values.
CREATE TABLE b (LIKE a);
INSERT INTO b VALUES (3, 'x', 'v'), (4, NULL, 'w');
CALL er.create_entity('mixed', 'b', exclude => 'id');
CALL er.add_source('mixed', 'b', 'b', 'id');
CALL er.add_match_rule('mixed', 'block', 'block');
CALL er.add_conflict_rule('mixed', 'tax', 'tax');
CALL er.run('mixed');
CALL er.merge('mixed', '{1, 2}');
INSERT INTO b VALUES (1, 'x', 'v'), (2, 'x', 'w');
CALL er.run('mixed');
SELECT ids('mixed');

DROP VIEW reviewed;
CALL clean_up();
