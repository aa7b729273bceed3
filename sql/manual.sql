-- The SQL of the README and the tutorial, each in a session of its own.
\setenv PGDATABASE :DBNAME
\setenv PGDATESTYLE ISO
\setenv PGOPTIONS '-c client_min_messages=warning'
\! sed -n '/^```sql/,/^```$/{/^```/!p}' README.md | psql -Xq -v ON_ERROR_STOP=1 2>&1
\! sed -n '/^```sql/,/^```$/{/^```/!p}' docs/tutorial.md | psql -Xq -v ON_ERROR_STOP=1 2>&1
SET client_min_messages = warning;
CALL er.drop_entity('party');
CALL er.drop_entity('customer');
DROP TABLE crm, billing;
DROP SCHEMA feed CASCADE;
