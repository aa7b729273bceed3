-- NULL for a caller without access.
CREATE FUNCTION er_internal.batch_group_of(entity text) RETURNS text STABLE STRICT
LANGUAGE c AS 'MODULE_PATHNAME', 'er_batch_group_of';

-- MATERIALIZED keeps a condition on batch_group from being tried on schemas that are no entities.
CREATE VIEW er.entities AS
WITH found AS MATERIALIZED (
  SELECT nspname::text COLLATE "default" AS entity, pg_get_userbyid(relowner) AS owner
  FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
  WHERE relname = 'er_entity' AND relkind = 'r' AND relpersistence <> 't' AND has_schema_privilege(relnamespace, 'USAGE')
    AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = pg_class.oid AND attname = 'batch_group'))
SELECT entity, owner, er_internal.batch_group_of(entity) AS batch_group FROM found;
COMMENT ON VIEW er.entities IS 'the entities whose schemas the caller may use';
GRANT SELECT ON er.entities TO PUBLIC;
