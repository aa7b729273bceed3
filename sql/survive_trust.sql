-- Trust in the hub: er.set_trust, most_trusted, decay, and er.learn_trust.
CREATE SCHEMA survive_trust;
SET search_path = survive_trust;
SET DateStyle = ISO;
SET IntervalStyle = postgres;
SET client_min_messages = warning;
\pset null ~
\set SHOW_CONTEXT never

CREATE TABLE crm (id int, tax text, email text, "Phone" text, updated date);
CREATE TABLE web (LIKE crm);
CREATE TABLE shop (LIKE crm);
INSERT INTO crm VALUES (1, 'A', 'a@crm', 'crm 1', '2024-01-01'), (2, 'B', NULL, 'crm 2', NULL);
INSERT INTO web VALUES (1, 'A', 'a@web', 'web 1', '2024-01-01'), (2, 'B', ' ', 'web 2', '2024-01-01');
INSERT INTO shop VALUES (1, 'A', 'a@shop', 'shop 1', NULL), (2, 'B', 'b@shop', 'shop 2', NULL);
CALL er.create_entity('trusted', 'crm', exclude => 'id, updated');
CALL er.add_source('trusted', 'crm', 'crm', 'id', updated_column => 'updated');
CALL er.add_source('trusted', 'web', 'web', 'id', updated_column => 'updated');
CALL er.add_source('trusted', 'shop', 'shop', 'id');
CALL er.add_match_rule('trusted', 'tax', 'tax');
CALL er.set_survivorship('trusted', 'email, "Phone": most_trusted');
CREATE VIEW shown AS SELECT tax, email, "Phone", batch_id FROM trusted.golden ORDER BY tax;

-- With no trust set, the preferred source wins. Then trust decides, column by column; a missing value never wins.
CALL er.run('trusted', '2024-01-01');
TABLE shown;
CALL er.set_trust('trusted', 'web', 'email', 70);
CALL er.set_trust('trusted', 'shop', 'phone', 50);
CALL er.run('trusted', '2024-01-01');
TABLE shown;

-- crm's phone falls from 90 to 10 in 100 days, and so meets shop's 50 on day 50, when it still wins the tie.
-- One of unknown age has the minimum. Only the winner that changes is written.
CALL er.set_trust('trusted', 'crm', '"Phone"', 90, 10, '100 days');
SELECT * FROM trusted.trust ORDER BY source_name;
CALL er.run('trusted', '2024-01-01');
CALL er.run('trusted', '2024-02-20');
TABLE shown;
CALL er.run('trusted', '2024-02-20 00:00:01');
TABLE shown;
SELECT batch_id, relation, change FROM trusted.changes WHERE batch_id > 3;
SELECT source_name, rule FROM trusted.lineage WHERE attribute = 'Phone' ORDER BY global_id;

-- After a rollback it is due again. A source that confirms its value wins again.
CALL er.rollback('trusted');
SELECT "Phone" FROM shown;
CALL er.run('trusted', '2024-03-01');
SELECT "Phone" FROM shown;
UPDATE crm SET updated = '2024-03-01';
CALL er.run('trusted', '2024-03-02');
SELECT "Phone" FROM shown;

CALL er.set_trust('trusted', 'crn', 'email', 1);
CALL er.set_trust('trusted', 'crm', 'emial', 1);
CALL er.set_trust('trusted', 'crm', '', 1);
CALL er.set_trust('trusted', 'crm', 'email', NULL);
CALL er.set_trust('trusted', 'crm', 'email', 'NaN');
CALL er.set_trust('trusted', 'crm', 'email', -1);
CALL er.set_trust('trusted', 'crm', 'email', 1, 2, '1 day');
CALL er.set_trust('trusted', 'crm', 'email', 2, 1);
CALL er.set_trust('trusted', 'crm', 'email', 2, 1, '0');
CALL er.set_trust('trusted', 'crm', 'email', 2, 1, '1001 years');
CALL er.set_trust('trusted', 'crm', 'email', 2, 1, '1 day', 'steep');
CALL er.set_trust('trusted', 'shop', 'email', 2, 1, '1 day');
CALL er.add_source('trusted', 'crm', 'crm', 'id');

-- Curves that cross, some of them twice: on every day the hub publishes what er.trust says, with no source changing.
TRUNCATE crm, web, shop;
CREATE TABLE claims AS
SELECT (ARRAY['crm', 'web', 'shop'])[i % 3 + 1] AS source, i AS id, (abs(hashint4(i)) % 80)::text AS tax, 'e' || i AS email,
       'p' || i AS phone, date '2024-03-15' + abs(hashint4(-i)) % 40 AS updated
FROM generate_series(100, 399) i;
SELECT format('INSERT INTO %s SELECT id, tax, email, phone, updated FROM claims WHERE source = %1$L', source)
FROM unnest(ARRAY['crm', 'web', 'shop']) source \gexec
CALL er.add_source('trusted', 'shop', 'shop', 'id', updated_column => 'updated');
CALL er.set_trust('trusted', 'crm', '*', 90, 20, '60 days', 'RISL');
CALL er.set_trust('trusted', 'web', '*', 70, 20, '40 days', 'sirl');
CALL er.set_trust('trusted', 'shop', '*', 75, decay => '90 days');
CALL er.set_survivorship('trusted', $$email: most_trusted; "Phone": c.source_name <> 'web' THEN most_trusted$$);
DO $$
DECLARE
  day date;
  wrong bigint;
BEGIN
  FOR day IN SELECT generate_series(date '2024-03-10', '2024-08-01', '2 days') LOOP
    CALL er.run('trusted', day);
    WITH rated AS (
      SELECT claims.*, row_number() OVER (ORDER BY er.trust(make_interval(days => day - updated), max, min, decay, curve) DESC,
                                          array_position('{crm, web, shop}', source), id DESC) AS place
      FROM claims JOIN trusted.trust ON (source_name, attribute) = (source, 'email'))
    SELECT count(*) INTO wrong FROM (
      SELECT tax, (array_agg(email ORDER BY place))[1], (array_agg(phone ORDER BY place) FILTER (WHERE source <> 'web'))[1]
      FROM rated GROUP BY tax EXCEPT SELECT tax, email, "Phone" FROM shown) differences;
    ASSERT wrong = 0, format('%s differ on %s', wrong, day);
  END LOOP;
END $$;
SELECT count(*) > 30 AS days_with_a_new_winner FROM trusted.batches WHERE golden_updated > 0;

-- Learning. crm is right about email and web about phone; shop has nothing that was verified.
TRUNCATE crm, web, shop;
INSERT INTO crm SELECT i, i, 'right ' || i, CASE WHEN i > 1 THEN 'wrong' ELSE 'right 1' END FROM generate_series(1, 6) i;
INSERT INTO web SELECT i, i, CASE WHEN i > 1 THEN 'wrong' END, 'right ' || i FROM generate_series(1, 6) i;
INSERT INTO shop VALUES (1, '6', 'wrong', 'wrong');
CALL er.set_survivorship('trusted', '*: most_trusted');
CALL er.run('trusted', '2024-08-01', skip_guard => 'crm, web, shop');
CREATE TABLE "Checked %" AS
SELECT global_id::text AS "Global_ID", ' right ' || tax AS "EMAIL", CASE WHEN tax <> '4' THEN 'right ' || tax END AS phone, 'x' AS note
FROM trusted.golden WHERE tax <= '4' UNION ALL VALUES ('0', 'e', 'p', NULL);
RESET client_min_messages;
CALL er.learn_trust('trusted', '"Checked %"');
SET client_min_messages = warning;
-- crm: 5 of 7 in all, smoothed to 6/9; email (4 + 6/9) / 5; phone (1 + 6/9) / 4.
-- web: 3 of 6, so 4/8; email (0 + 4/8) / 4; phone (3 + 4/8) / 4. tax is left as it was.
SELECT source_name, attribute, round(max::numeric, 1) AS max, decay FROM trusted.trust ORDER BY source_name, attribute COLLATE "C";
CALL er.run('trusted', '2024-08-01');
SELECT tax, email, "Phone" FROM shown WHERE tax > '4';

-- Verified values are cast to the attribute's type, and compare as that does.
CALL er.add_column('trusted', 'id', 'numeric');
CALL er.run('trusted', '2024-08-01');
CREATE TABLE numbers AS SELECT global_id, ' 1.00' AS id FROM trusted.golden WHERE tax = '1';
CALL er.learn_trust('trusted', 'numbers');
SELECT source_name, round(max::numeric, 1) FROM trusted.trust WHERE attribute = 'id' ORDER BY 1;
UPDATE numbers SET id = 'one';
CALL er.learn_trust('trusted', 'numbers');
UPDATE numbers SET id = NULL;
CALL er.learn_trust('trusted', 'numbers');
ALTER TABLE numbers DROP id;
CALL er.learn_trust('trusted', 'numbers');
CALL er.learn_trust('trusted', 'crm');
CALL er.learn_trust('trusted', 'absent');

DROP SCHEMA survive_trust CASCADE;
CALL er.drop_entity('trusted');
