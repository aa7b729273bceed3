\echo Use "CREATE EXTENSION er_extension" to load this file. \quit

CREATE SCHEMA er;
COMMENT ON SCHEMA er IS 'master data management: the toolbox and the hub';
GRANT USAGE ON SCHEMA er TO PUBLIC;

-- Its routines run with their caller's rights, so calling one directly gains nothing.
CREATE SCHEMA er_internal;
COMMENT ON SCHEMA er_internal IS 'the parts that schema er is made of; not an interface';
GRANT USAGE ON SCHEMA er_internal TO PUBLIC;

