-- examples/contracts.sql, in a session of its own.
\setenv PGDATABASE :DBNAME
\! psql -Xq <examples/contracts.sql 2>&1
SELECT * FROM er.verify('client') UNION ALL SELECT * FROM er.verify('contract');

SET client_min_messages = warning;
DROP SCHEMA admin CASCADE;
CALL er.drop_entity('contract');
CALL er.drop_entity('client');
