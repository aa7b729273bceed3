-- Parties with addresses, contact methods, identifiers and relationships, and contracts whose components and roles refer
-- to them. Run it with: psql -Xq <examples/contracts.sql
\set ON_ERROR_STOP on
\set SHOW_CONTEXT never
\pset footer off
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS er_extension;

CREATE SCHEMA admin;
CREATE TABLE admin.parties (party_no text, kind text, name text, born date, tax_id text);
CREATE TABLE admin.addresses (party_no text, usage text, street text, postcode text);
CREATE TABLE admin.contact_methods (party_no text, kind text, address text);
CREATE TABLE admin.identifiers (party_no text, kind text, number text, issued_by text);
CREATE TABLE admin.relationships (party_no text, kind text, other_party text);
CREATE TABLE admin.contracts (contract_no text, product text, premium numeric);
CREATE TABLE admin.components (contract_no text, cover text, insured text, amount numeric);
CREATE TABLE admin.roles (contract_no text, role text, party_no text);

-- P3 has a slip in her date of birth. P4 is her spouse, and P5 is P4's ward.
INSERT INTO admin.parties VALUES
  ('O1', 'organisation', 'Passport  Office', NULL, NULL),
  ('P1', 'person', ' Amara Okafor', '1984-05-17', '100-200'),
  ('P2', 'person', 'Amara N. Okafor', '1984-05-17', NULL),
  ('P3', 'person', 'Ines Costa', '1079-03-02', '300-400'),
  ('P4', 'person', 'Rui Costa', '1977-08-30', '500-600'),
  ('P5', 'person', 'Tiago Costa', '2012-01-21', NULL);
INSERT INTO admin.addresses VALUES ('P1', 'home', '4 Mill Lane', 'ls1 4ap'), ('P3', 'home', '9 Quay Street', 'm3 3je');
INSERT INTO admin.contact_methods VALUES
  ('P1', 'email', 'Amara <AMARA@example.org>'), ('P1', 'phone', '(020) 7946 0958'), ('P2', 'phone', '+44 20 7946 0958'),
  ('P2', 'email', 'ask her');
INSERT INTO admin.identifiers VALUES ('P1', 'passport', 'X1234567', 'O1'), ('P9', 'passport', 'Y7654321', 'O1');
INSERT INTO admin.relationships VALUES ('P3', 'spouse', 'P4'), ('P4', 'spouse', 'P3'), ('P5', 'ward', 'P4');
INSERT INTO admin.contracts VALUES ('C1', 'life', 420), ('C2', 'health', 960);
INSERT INTO admin.components VALUES ('C1', 'term life', 'P2', 250000), ('C2', 'dental', 'P5', 2000);
INSERT INTO admin.roles VALUES ('C1', 'owner', 'P1'), ('C1', 'beneficiary', 'P5'), ('C2', 'owner', 'P4');

CALL er.create_entity('client', 'admin.parties', exclude => 'party_no', batch_group => 'policies');
CALL er.add_dataset('client', 'addresses', 'admin.addresses', exclude => 'party_no');
CALL er.add_dataset('client', 'contact_methods', 'admin.contact_methods', exclude => 'party_no');
CALL er.add_dataset('client', 'identifiers', 'admin.identifiers', exclude => 'party_no');
CALL er.add_dataset('client', 'relationships', 'admin.relationships', exclude => 'party_no');
CALL er.add_source('client', 'admin', 'admin.parties', key => 'party_no');
CALL er.add_source('client', 'admin', 'admin.addresses', 'party_no, usage', dataset => 'addresses', parent_key => 'party_no');
CALL er.add_source('client', 'admin', 'admin.contact_methods', 'party_no, kind', dataset => 'contact_methods', parent_key => 'party_no');
CALL er.add_source('client', 'admin', 'admin.identifiers', 'party_no, kind', dataset => 'identifiers', parent_key => 'party_no');
CALL er.add_source('client', 'admin', 'admin.relationships', 'party_no, other_party', dataset => 'relationships', parent_key => 'party_no');
CALL er.add_match_rule('client', 'same_tax_id', keys => 'er.digits(tax_id)');
CALL er.set_survivorship('client', 'name: longest');

CALL er.add_cleanser('client', 'name', 'name', 'er.clean_space(name)');
CALL er.add_check('client', 'plausible_birth', $$born > '1900-01-01'$$, applies_when => $$kind = 'person'$$);
CALL er.add_cleanser('client', 'email', 'address', 'er.clean_email(address)', dataset => 'contact_methods', applies_when => $$kind = 'email'$$);
CALL er.add_cleanser('client', 'phone', 'address', 'er.clean_phone(address, 44)', dataset => 'contact_methods', applies_when => $$kind = 'phone'$$);
CALL er.add_check('client', 'reachable', 'address IS NOT NULL', dataset => 'contact_methods', message => 'this is no address or number');
CALL er.add_reference('client', 'issuer', 'issued_by', 'client', dataset => 'identifiers', on_error => 'parent');
CALL er.add_reference('client', 'related', 'other_party', 'client', dataset => 'relationships', on_error => 'parent');

CALL er.create_entity('contract', 'admin.contracts', exclude => 'contract_no', batch_group => 'policies');
CALL er.add_dataset('contract', 'components', 'admin.components', exclude => 'contract_no');
CALL er.add_dataset('contract', 'roles', 'admin.roles', exclude => 'contract_no');
CALL er.add_source('contract', 'admin', 'admin.contracts', key => 'contract_no');
CALL er.add_source('contract', 'admin', 'admin.components', 'contract_no, cover', dataset => 'components', parent_key => 'contract_no');
CALL er.add_source('contract', 'admin', 'admin.roles', 'contract_no, role', dataset => 'roles', parent_key => 'contract_no');
-- A contract cannot stand without the person whom it insures, but it can wait for a beneficiary.
CALL er.add_reference('contract', 'insured', 'insured', 'client', dataset => 'components', on_error => 'parent');
CALL er.add_reference('contract', 'party', 'party_no', 'client', dataset => 'roles');

CREATE VIEW admin.holdings AS
SELECT product, role, name, party_global_id
FROM contract.golden JOIN contract.golden_roles USING (global_id) JOIN client.golden person ON person.global_id = party_global_id
ORDER BY 1, 2;

\echo Day 1. One bad date of birth keeps out a family, and with it a contract and a role.
CALL er.run_group('policies');
SELECT dataset, source_key, rule, root_key, root_rule FROM client.rejects ORDER BY dataset NULLS FIRST, source_key;
SELECT dataset, source_key, rule, root_key FROM contract.rejects ORDER BY dataset NULLS FIRST, source_key;
TABLE admin.holdings;

\echo Day 2. The date is mended, and they all come in. P2 gets a tax ID and merges with P1; the contract follows.
UPDATE admin.parties SET born = '1979-03-02' WHERE party_no = 'P3';
UPDATE admin.parties SET tax_id = '100200' WHERE party_no = 'P2';
CALL er.run_group('policies');
TABLE admin.holdings;
SELECT cover, insured, insured_global_id FROM contract.golden_components ORDER BY 1;
SELECT global_id, kind, address FROM client.golden_contact_methods ORDER BY 1, 2;

\echo A new suite of rules goes over the stored data, without the source.
CALL er.add_cleanser('client', 'postcode', 'postcode', 'upper(postcode)', dataset => 'addresses', suite => 'postal');
CALL er.reapply('client', suites => 'postal');
SELECT street, postcode FROM client.golden_addresses ORDER BY 1;

\echo Preparation alone writes the valid rows and the rejects to tables, with columns of the parent attached.
CALL er.prepare('client', 'admin', 'admin', prefix => 'valid_', parent_columns => 'name');
SELECT parent_key, name, number FROM admin.valid_identifiers;
SELECT dataset, source_key, message FROM admin.valid_rejects ORDER BY 1;
