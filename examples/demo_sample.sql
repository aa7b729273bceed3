-- Three systems that know the same few made-up people, each in its own way.
CREATE SCHEMA landing;

CREATE TABLE landing.crm (id int, name text, email text, phone text, city text, born date, updated date);
INSERT INTO landing.crm VALUES
  (1, 'Ana Ribeiro',  'ana@example.org',    NULL,       'Porto',  '1984-03-09', '2024-01-10'),
  (2, 'Tom Okafor',   'tom@example.org',    '555-0142', 'Leeds',  NULL,         '2024-02-01'),
  (3, 'Mei Lin',      'mei@example.org',    NULL,       'Lyon',   '1991-11-30', '2023-12-05'),
  (4, 'Jon Berg',     'bergs@example.org',  NULL,       'Bergen', '1970-06-21', '2024-01-22'),
  (5, 'Ravi Menon',   'ravi@example.org',   NULL,       'Kochi',  '1988-08-02', '2023-10-14');

CREATE TABLE landing.billing (account text, holder text, email text, phone text, city text, born text, updated text);
INSERT INTO landing.billing VALUES
  ('B-17', 'Ana Maria Ribeiro', 'ANA@Example.org', '555-0117', 'Lisbon', '',        '2024-02-20'),
  ('B-23', 'T. Okafor',         '',                '555-0142', 'Leeds',  'unknown', '2023-06-30'),
  ('B-31', 'Mei-Ling Lin',      '',                '555-0188', 'Lyon',   '',        '2024-01-03');

CREATE TABLE landing.web (login text, name text, email text, phone text, updated date);
INSERT INTO landing.web VALUES
  ('ana84', 'ana',       NULL,                '555-0117', '2024-02-25'),
  ('kari',  'Kari Berg', 'bergs@example.org', NULL,       '2023-09-09');
