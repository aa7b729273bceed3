-- The story that `make demo` tells. Run it from the project's folder: psql -Xq <examples/demo.sql
\set ON_ERROR_STOP on
\set SHOW_CONTEXT never
\pset footer off
SET DateStyle = ISO;
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS er_extension;
RESET client_min_messages;
\i examples/demo_sample.sql
\set ECHO all
-- ==== 1. Three systems hold the same customers, with gaps, slips and different columns.
TABLE landing.crm;
TABLE landing.billing;
TABLE landing.web;
-- ==== 2. Say once where the records come from, what makes two the same person, and which values win.
CALL er.create_entity('customer', template => 'landing.crm', exclude => 'id');
CALL er.add_source('customer', 'crm', 'landing.crm', key => 'id');
CALL er.add_source('customer', 'billing', 'landing.billing', key => 'account', mapping => 'holder AS name');
CALL er.add_source('customer', 'web', 'landing.web', key => 'login');
CALL er.add_match_rule('customer', 'same_email', keys => 'email');
CALL er.add_match_rule('customer', 'same_phone', keys => 'phone');
CALL er.set_survivorship('customer', 'name: longest; phone, city: latest(updated); updated: max');
CREATE VIEW landing.overview AS
SELECT global_id, name, email, phone, city, born,
       (SELECT string_agg(source_name || ' ' || source_key, ', ' ORDER BY source_name, source_key)
        FROM customer.xref WHERE xref.global_id = golden.global_id) AS records
FROM customer.golden ORDER BY global_id;
--
-- ==== 3. Monday. Ten records become one golden record a person, each with an ID that lasts.
CALL er.run('customer', as_of => '2024-03-04');
TABLE landing.overview;
-- Each value can be traced to its record, and what could not be read is listed.
SELECT attribute, source_name, source_key, rule FROM customer.lineage
WHERE global_id = (SELECT global_id FROM customer.golden WHERE name LIKE 'Ana%') ORDER BY attribute;
SELECT source_name, source_key, message FROM customer.violations;
-- ==== 4. Tuesday. Mei gives the CRM her phone number: a merge.
UPDATE landing.crm SET phone = '555-0188', updated = '2024-03-05' WHERE id = 3;
-- Kari stops sharing an address with Jon: a split.
UPDATE landing.web SET email = 'kari@example.org', updated = '2024-03-05' WHERE login = 'kari';
-- Ravi's row is simply gone: a hard delete.
DELETE FROM landing.crm WHERE id = 5;
CALL er.run('customer', as_of => '2024-03-05');
TABLE landing.overview;
-- Systems downstream read only what changed, and learn where a retired ID went.
SELECT global_id, change, action, successors FROM customer.changes_since(1) WHERE relation = 'golden' ORDER BY 1;
-- ==== 5. Wednesday. A broken export fills in the help desk's number for everyone, and they all merge.
UPDATE landing.crm SET phone = '555-0100';
CALL er.run('customer', as_of => '2024-03-06');
TABLE landing.overview;
-- ==== 6. One call undoes it. Tuesday's customers are back, under the same IDs.
CALL er.rollback('customer');
TABLE landing.overview;
-- ==== 7. An export that arrives empty deletes nobody: the run stops, and nothing changes.
TRUNCATE landing.crm;
\set ON_ERROR_STOP off
CALL er.run('customer', as_of => '2024-03-06');
--
-- Every batch is on record.
SELECT batch_id, kind, status FROM customer.batches ORDER BY batch_id;
