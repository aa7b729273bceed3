-- A party with emails, phones, addresses and identity documents, from a bank's core system and its web site.
-- Run it with: psql -Xq <examples/party.sql
\set ON_ERROR_STOP on
\set SHOW_CONTEXT never
\pset footer off
SET DateStyle = ISO;
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS er_extension;

CREATE SCHEMA core;
CREATE TABLE core.parties (party_no text, name text, born date, tax_id text, occupation text, updated date);
CREATE TABLE core.emails (email_no int, party_no text, email text);
CREATE TABLE core.phones (phone_no int, party_no text, kind text, phone text, updated date);
CREATE TABLE core.addresses (address_no int, party_no text, purpose text, street text, city text, since date, until date);
CREATE TABLE core.documents (document_no int, party_no text, kind text, number text, expires date);
INSERT INTO core.parties VALUES
  ('P1', 'Amara Okafor', '1984-05-17', 'TX-100', 'nurse', '2024-01-01'),
  ('P2', 'Lars Berg', '1971-11-02', 'TX-200', 'pilot', '2024-01-01');
INSERT INTO core.emails VALUES (1, 'P1', 'amara@example.org'), (2, 'P2', 'lars@example.org');
INSERT INTO core.phones VALUES (1, 'P1', 'mobile', '555-0101', '2022-03-01'), (2, 'P1', 'home', '555-0102', '2022-03-01');
INSERT INTO core.addresses VALUES
  (1, 'P1', 'home', '4 Mill Lane', 'Leeds', '2015-06-01', NULL),
  (2, 'P1', 'mail', 'PO Box 12', 'Leeds', '2023-01-01', '2024-06-30'),
  (3, 'P2', 'home', 'Storgata 9', 'Bergen', '2010-02-01', NULL);
INSERT INTO core.documents VALUES
  (1, 'P1', 'passport', 'X1234567', '2024-09-30'), (2, 'P2', 'passport', 'N7654321', '2031-01-15');

CREATE SCHEMA web;
CREATE TABLE web.users (login text, name text, tax_id text, occupation text, email text, mobile text, street text,
                        city text, updated date);
CREATE TABLE web.uploads (upload_no int, login text, kind text, number text, expires date);
INSERT INTO web.users VALUES
  ('amara', 'Amara N. Okafor', 'TX-100', 'midwife', 'amara@example.org', '555-0199', '27 Canal Road', 'York', '2023-11-20'),
  ('lberg', 'L. Berg', 'TX-200', NULL, 'berg@example.com', '555-0222', 'Storgata 9', 'Bergen', '2023-08-05');
INSERT INTO web.uploads VALUES (1, 'amara', 'licence', 'OKAF-845', '2033-05-16'), (2, 'lberg', 'passport', 'N7654321', '2031-01-15');

\set ECHO all
-- ==== 1. The party. The core system knows the occupation best, but less so as its record ages.
CALL er.create_entity('party', template => 'core.parties', exclude => 'party_no, updated');
CALL er.add_source('party', 'core', 'core.parties', key => 'party_no', updated_column => 'updated');
CALL er.add_source('party', 'web', 'web.users', key => 'login', updated_column => 'updated');
CALL er.add_match_rule('party', 'same_tax_id', keys => 'tax_id');
CALL er.set_trust('party', 'core', 'occupation', max => 90, min => 10, decay => '1 year');
CALL er.set_trust('party', 'web', 'occupation', max => 50);
CALL er.set_survivorship('party', 'name: longest; occupation: most_trusted');
-- ==== 2. Emails: each different one, which is the default. A column of the web site's users is a child row too.
CALL er.add_dataset('party', 'emails', template => 'core.emails', exclude => 'email_no, party_no');
CALL er.add_source('party', 'core', 'core.emails', key => 'email_no', dataset => 'emails', parent_key => 'party_no');
CALL er.add_source('party', 'web', 'web.users', key => 'login', dataset => 'emails', parent_key => 'login');
-- Phones: the latest of each kind.
CALL er.add_dataset('party', 'phones', template => 'core.phones', exclude => 'phone_no, party_no');
CALL er.add_source('party', 'core', 'core.phones', key => 'phone_no', dataset => 'phones', parent_key => 'party_no');
CALL er.add_source('party', 'web', 'web.users', key => 'login', dataset => 'phones', parent_key => 'login',
                   mapping => $$'mobile' AS kind, mobile AS phone$$);
CALL er.set_survivorship('party', '(*): latest(updated)', dataset => 'phones', keep => 'best', group_by => 'kind');
-- Addresses: the latest for each purpose, until it ends.
CALL er.add_dataset('party', 'addresses', template => 'core.addresses', exclude => 'address_no, party_no',
                    end_date_column => 'until');
CALL er.add_source('party', 'core', 'core.addresses', key => 'address_no', dataset => 'addresses', parent_key => 'party_no');
CALL er.add_source('party', 'web', 'web.users', key => 'login', dataset => 'addresses', parent_key => 'login',
                   mapping => $$'home' AS purpose, updated AS since$$);
CALL er.set_survivorship('party', '(*): latest(since)', dataset => 'addresses', keep => 'best', group_by => 'purpose');
-- Identity documents: every one that was shown, until it expires.
CALL er.add_dataset('party', 'documents', template => 'core.documents', exclude => 'document_no, party_no',
                    end_date_column => 'expires');
CALL er.add_source('party', 'core', 'core.documents', key => 'document_no', dataset => 'documents', parent_key => 'party_no');
CALL er.add_source('party', 'web', 'web.uploads', key => 'upload_no', dataset => 'documents', parent_key => 'login');
CALL er.set_survivorship('party', dataset => 'documents', keep => 'all');
--
-- ==== 3. March.
CALL er.run('party', as_of => '2024-03-01');
SELECT * FROM party.golden ORDER BY global_id;
SELECT * FROM party.golden_emails ORDER BY global_id, email;
SELECT * FROM party.golden_phones ORDER BY global_id, kind;
SELECT * FROM party.golden_addresses ORDER BY global_id, purpose;
SELECT * FROM party.golden_documents ORDER BY global_id, kind;
-- ==== 4. October. No source has changed, but a mail address has ended, a passport has expired, and trust has fallen.
CALL er.run('party', as_of => '2024-10-01');
SELECT * FROM party.golden ORDER BY global_id;
SELECT * FROM party.golden_addresses ORDER BY global_id, purpose;
SELECT * FROM party.golden_documents ORDER BY global_id, kind;
SELECT * FROM party.lineage WHERE global_id = 1 ORDER BY attribute;
