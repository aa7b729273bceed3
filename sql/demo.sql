-- The story of `make demo`, in a session of its own.
\setenv PGDATABASE :DBNAME
\! psql -Xq <examples/demo.sql 2>&1
SET client_min_messages = warning;
DROP SCHEMA landing CASCADE;
CALL er.drop_entity('customer');
