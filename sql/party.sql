-- examples/party.sql, in a session of its own.
\setenv PGDATABASE :DBNAME
\! psql -Xq <examples/party.sql 2>&1
SET client_min_messages = warning;
DROP SCHEMA core, web CASCADE;
CALL er.drop_entity('party');
