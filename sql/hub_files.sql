-- A CSV file as people really save it gives the clean file's result, or a message that names the cause.
\i test/support/hub.sql
CREATE TABLE shape (name text, born date, joined timestamp, visits int, balance numeric(12, 2), active boolean);
CREATE TABLE file (" ID" text, "Name " text, "BORN" text, joined text, visits text, balance text, active text);
CALL er.create_entity('party', 'shape');
CALL er.add_source('party', 'file', 'file', 'id');
CALL er.add_match_rule('party', 'name', 'name');
CREATE VIEW stored AS
SELECT global_id, source_key, name, born, joined, visits, balance, active FROM party.records LEFT JOIN party.xref USING (source_key) ORDER BY 2;
CREATE VIEW problems AS SELECT source_key, message FROM party.violations UNION ALL SELECT source_key, message FROM party.rejects;

\copy file FROM stdin (FORMAT csv, HEADER)
id,name,born,joined,visits,balance,active
007,José Müller,1980-03-04,2024-01-15 09:30:00,1200,1234.50,true
é2,José Müller,1975-12-25,2024-02-01 14:05:00,3,-0.75,false
3,"Lee, Ann",,2023-11-30 00:00:00,0,1000000.00,
\.
CALL er.run('party');
TABLE stored;
CREATE TABLE clean AS TABLE stored;

-- Runs on the file that was loaded, empties the table, and goes back to the clean file's batch.
CREATE FUNCTION outcome(date_order text DEFAULT 'ymd', mapping text DEFAULT NULL) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  CALL er.add_source('party', 'file', 'file', 'id', mapping, date_order => date_order);
  CALL er.run('party');
  RETURN QUERY SELECT concat(source_key, ': ', message) COLLATE "C" FROM problems ORDER BY 1;
  IF NOT FOUND THEN
    RETURN QUERY SELECT different::text COLLATE "C" FROM (TABLE stored EXCEPT TABLE clean) different ORDER BY 1;
  END IF;
  IF NOT FOUND AND (SELECT count(*) FROM party.xref) = 3 THEN
    RETURN NEXT 'as the clean file';
  END IF;
  TRUNCATE file;
  CALL er.rollback('party', 1);
END $$;
\pset format unaligned
\pset tuples_only on

-- Padding, quotes, blank rows, the header again, and accents in the other Unicode form, in keys too
TRUNCATE file;
\copy file FROM stdin (FORMAT csv)
Id,NAME,Born,Joined,Visits,Balance,Active
 007 ,  José Müller	, 1980-03-04 , 2024-01-15 09:30:00, 1200 , 1234.50 , TRUE
,,,,,,
"é2","José Müller","1975-12-25","2024-02-01 14:05:00","3","-0.75","False"
 , ,"", , , ,
id,name,born,joined,visits,balance,active
3,"Lee, Ann","",2023-11-30 00:00:00,0,1000000.00," "
\.
UPDATE file SET " ID" = U&'\FEFF' || normalize(" ID", NFD), "Name " = normalize("Name ", NFD) || U&'\00A0' WHERE visits ~ '\d';
SELECT outcome();

-- Other spellings that can mean only one thing
\copy file FROM stdin (FORMAT csv)
007,José Müller,4 March 1980,2024-01-15T09:30:00Z,1200.0,1.2345e3,Y
é2,José Müller,19751225,"Feb 1, 2024 2:05 PM",+3,-.75,0
3,"Lee, Ann",,2023/11/30,0.00,1e6,
\.
SELECT outcome();

-- Letter case and a no-break space inside a value stay as they are, and still match.
\copy file FROM stdin (FORMAT csv)
007,José Müller,1980-03-04,2024-01-15 09:30:00,1200,1234.50,true
é2,JOSÉ_MÜLLER,1975-12-25,2024-02-01 14:05:00,3,-0.75,false
3,"Lee, Ann",,2023-11-30 00:00:00,0,1000000.00,
\.
UPDATE file SET "Name " = replace("Name ", '_', U&'\00A0');
SELECT replace(outcome(), U&'\00A0', '_');

-- Day and month are never guessed. With the wrong date_order, the rows that cannot be read so say it.
CREATE TABLE european (LIKE file);
\copy european FROM stdin (FORMAT csv)
007,José Müller,04.03.1980,15/01/2024 09:30,1200,1234.50,true
é2,José Müller,25.12.1975,01/02/2024 14:05,3,-0.75,false
3,"Lee, Ann",,30/11/2023,0,1000000.00,
\.
INSERT INTO file TABLE european;
SELECT outcome();
INSERT INTO file TABLE european;
SELECT outcome(date_order => 'mdy');
INSERT INTO file TABLE european;
SELECT outcome(date_order => 'dmy');

-- Nor are separators, two-digit years, a spreadsheet's serial dates and shortened numbers, or a zone that the type cannot hold.
\copy file FROM stdin (FORMAT csv)
007,José Müller,04/03/80,2024-01-15 09:30:00+02,1.200,"1.234,50",wahr
é2,José Müller,27753,00:00,"1,200",(0.75),#N/A
3,"Lee, Ann",today,2023-11,1.23457E+8,"1,5",
\.
SELECT outcome(date_order => 'dmy');
-- The mapping is the cure.
\copy file FROM stdin (FORMAT csv)
007,José Müller,04/03/80,2024-01-15 09:30:00,1.200,"1.234,50",wahr
é2,José Müller,25/12/75,2024-02-01 14:05:00,3,"-0,75",falsch
3,"Lee, Ann",,2023-11-30 00:00:00,0,1.000.000,
\.
SELECT outcome(mapping => $$to_date(born, 'DD/MM/YY') AS born, replace(visits, '.', '') AS visits,
                            translate(balance, ',.', '.') AS balance, active = 'wahr' AS active$$);
CALL clean_up();
