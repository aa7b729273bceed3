-- The SQL of the README and the tutorial, each in a session of its own.
\setenv PGDATABASE :DBNAME
\setenv PGDATESTYLE ISO
\setenv PGOPTIONS '-c client_min_messages=warning'
\! sed -n '/^```sql/,/^```$/{/^```/!p}' README.md | psql -Xq -v ON_ERROR_STOP=1 2>&1
\! sed -n '/^```sql/,/^```$/{/^```/!p}' docs/tutorial.md | psql -Xq -v ON_ERROR_STOP=1 2>&1
SET client_min_messages = warning;

-- The reference has every public routine with its signature, and every public relation with its columns.
\set page `cat docs/reference.md`
SET IntervalStyle = postgres;
CALL er.add_dataset('customer', '<dataset>', 'crm', exclude => 'id, city');
CREATE TEMP TABLE entries AS
SELECT format('`%s%s(%s)`', CASE WHEN pronamespace = 'er'::regnamespace THEN 'er.' END, proname,
              regexp_replace(arguments, '\mIN | text\M|::[a-z0-9 ]+|, OUT .*', '', 'g')) AS entry, '' AS columns
FROM pg_proc, replace(replace(replace(pg_get_function_arguments(oid), 'double precision', 'float8'), 'DEFAULT', '='), '00:00:00', '0') arguments
WHERE pronamespace IN ('er'::regnamespace, 'customer'::regnamespace) AND proname NOT LIKE 'er\_%' AND proargnames[1] IS DISTINCT FROM 'as_of'
UNION ALL
SELECT format('`%s%s`', CASE WHEN relnamespace = 'er'::regnamespace THEN 'er.' END, relname),
       regexp_replace('`' || string_agg(attname, ', ' ORDER BY attnum) || '`', ' name, .* updated,', ' …,')
FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0
WHERE relnamespace IN ('er'::regnamespace, 'customer'::regnamespace) AND relkind IN ('r', 'v') AND relname NOT LIKE 'er\_%'
GROUP BY relnamespace, relname;
SELECT count(*) > 90 AS many_entries FROM entries;
SELECT entry AS missing, columns FROM entries
WHERE NOT EXISTS (SELECT FROM string_to_table(:'page', E'\n') line
                  WHERE strpos(split_part(line, '|', 2), entry) > 0 AND strpos(line, columns) > 0);

CALL er.drop_entity('party');
CALL er.drop_entity('customer');
DROP TABLE crm, billing;
DROP SCHEMA feed CASCADE;
