-- The measures of fuzzy rules, called from SQL.
\pset format unaligned
\pset null -
SELECT a, b, er.edit_distance(a, b) AS edits, round(er.jaro_winkler(a, b)::numeric, 3) AS jaro_winkler
FROM (VALUES ('MARTHA', 'MARHTA'), ('DWAYNE', 'DUANE'), ('DIXON', 'DICKSONX'), ('kitten', 'sitting'), ('ca', 'abc'),
             ('Müller', 'Muller'), ('東京都', '京都'), ('', 'abc'), ('', ''), ('a', NULL)) pair (a, b);

-- Past one machine word, and up to the limit.
SELECT er.edit_distance(repeat('ab', 100), repeat('ba', 100)) AS shifted, er.edit_distance(repeat('é', 10000), 'e') AS longest;
SELECT er.edit_distance(repeat('a', 10001), 'a');
\echo :SQLSTATE

SELECT a, b, round(er.token_similarity(a, b)::numeric, 2) AS similarity
FROM (VALUES ('The Apple Pan', 'apple pan, the'), ('red apple', 'green apple'), ('Acme Ltd', 'ACME Limited'),
             ('one', 'two'), ('', 'one')) pair (a, b);

-- No row means that every level is the one that is due, either way round.
SELECT kind, a, b, er.agreement(a, b, kind) AS level
FROM (VALUES ('name', 'José', ' JOSE', 'exact'), ('name', U&'Jose\0301', 'José', 'exact'), ('name', 'O''Neil', 'ONeil', 'exact'),
             ('name', 'Straße', 'STRASSE', 'exact'), ('name', 'Mary-Ann', 'Mary Ann', 'exact'), ('name', 'Иванов', 'ИВАНВО', 'typo'),
             ('name', 'Jonh', 'John', 'typo'), ('name', 'J.', 'John', 'part'), ('name', 'Rob', 'Robert', 'part'),
             ('name', 'Smith, John', 'John Smith', 'close'), ('name', 'John', 'Mary', 'different'), ('name', ' - ', 'Mary', 'missing'),
             ('date', '1980-03-04', '19800304', 'exact'), ('date', '1980-3-4 10:00', '1980/03/04', 'exact'),
             ('date', '1980-03-04', '1980-04-03', 'typo'), ('date', '1980-03-04', '1908-03-04', 'typo'),
             ('date', '1980', '1980-03-04', 'part'), ('date', '1980-03-04', '1955-11-27', 'different'),
             ('email', 'Ann.Lee@Example.org', 'annlee@example.org', 'exact'), ('email', 'ann.lee@example.org', 'ann.lee@example.net', 'part'),
             ('email', 'ann1@example.org', 'ann2@example.org', 'digit'),
             ('phone', '(555) 010-2030', '555.010.2030', 'exact'), ('phone', '+44 20 7946 0018', '020 7946 0018', 'part'),
             ('phone', '5550102030', '5550102003', 'typo'), ('phone', '000-000', '0', 'missing'),
             ('code', 'sw1a 1aa', 'SW1A1AA', 'exact'), ('code', 'AB-1234', 'AB-1243', 'typo'),
             ('text', '12 High St.', '12 High Street', 'close'), ('text', '12 High Street', '14 High Street', 'digit'),
             ('text', 'Sony KDL-40V4100 LCD TV', 'Bravia television kdl40v4100, black', 'code'),
             ('text', 'Panasonic NNSN667B oven', 'Panasonic NNSN667W oven', 'digit'), ('name', 'K Stag, M White', 'Mo White, Kim Stag', 'close'),
             ('number', '1.50', '1.5', 'exact'), ('number', '1000', '1005', 'close'), ('number', '100', '115', 'distant'),
             ('number', '5', '-5', 'different'),
             ('exact', 'Paris ', 'PARIS', 'exact'), ('exact', 'Paris', 'Pariss', 'different')) pair (kind, a, b, due)
WHERE er.agreement(a, b, kind) <> due OR er.agreement(b, a, kind) <> due;

SELECT er.agreement('a', 'b', 'nmae');
\echo :SQLSTATE
