-- A mapping and deleted_when see a file's texts as the load takes them, and a typed table's as they are.
\i test/support/hub.sql
CREATE TABLE shape (name text, born date);
CREATE TABLE file (id text, "Name" text, born varchar(10), op text, gone_at text, loaded_at timestamptz DEFAULT '2024-01-01');
INSERT INTO file VALUES (' 1 ', ' Ann ', '09/03/55 ', 'I', ''), ('2', 'Bob', '', 'I', ' '),
                        ('3', 'Cy', 'unknown', 'I', NULL);
CALL er.create_entity('party', 'shape');
CALL er.add_source('party', 'a', 'file', 'id', deleted_when => $$gone_at IS NOT NULL OR file.op = 'D'$$, date_order => 'dmy',
                   mapping => $$'<' || name || '>' AS name, regexp_replace(born, '/(\d\d)$', '/19\1') AS born$$);
CREATE VIEW staged AS SELECT source_key, name, born, record_state FROM party.records ORDER BY 1;
CALL er.run('party');
TABLE staged;
SELECT source_key, rule FROM party.violations;
UPDATE file SET op = 'D ', "Name" = '' WHERE id = '2';
CALL er.run('party');
TABLE staged;

-- The time of loading does not make it a typed table, and a header line may have one too.
INSERT INTO file VALUES ('id', 'Name', 'born', 'op', NULL);
CALL er.add_source('party', 'a', 'file', 'id', updated_column => 'loaded_at');
CALL er.run('party');
SELECT source_key, name FROM staged;

CREATE TABLE typed AS SELECT 1 AS id, ' Ann ' AS name, '' AS born;
CALL er.add_source('party', 'b', 'typed', 'id', mapping => $$'<' || name || born || '>' AS name$$);
CALL er.run('party');
SELECT name FROM party.records WHERE source_name = 'b';

-- No cast reads the clock, or rounds.
SET lc_monetary = 'C';
CREATE TABLE odd (at time, span daterange, days date[], price money);
CREATE TABLE odd_file (id text, at text, span text, days text, price text);
INSERT INTO odd_file VALUES ('1', 'NOW', '[today,)', '{yesterday}', '$1.505'), ('2', '10:30 pm', '[2024-01-01,)', '{2024-01-01}', '1.500');
CALL er.create_entity('odd', 'odd');
CALL er.add_source('odd', 'a', 'odd_file', 'id');
CALL er.run('odd');
SELECT at, span, days, price FROM odd.golden ORDER BY global_id;
SELECT message FROM odd.violations ORDER BY message COLLATE "C";
CALL clean_up();
