-- Reading is allowed by ordinary grants. So are calls: a role has a level if it has the REFERENCES privilege on that
-- column of the empty table er_access. Levels thus follow membership, renaming, DROP OWNED and dumps as grants do,
-- and no GRANT on whole tables gives one.

CREATE PROCEDURE er_internal.create_access_view() LANGUAGE plpgsql AS $$
BEGIN
  CREATE VIEW access AS
  SELECT rolname::text COLLATE "default" AS role, attname::text COLLATE "default" AS level
  FROM pg_attribute, aclexplode(attacl) privilege JOIN pg_roles ON pg_roles.oid = privilege.grantee
  WHERE attrelid = 'er_access'::regclass AND privilege_type = 'REFERENCES';
  COMMENT ON VIEW access IS 'the roles that er.grant_access has let in';
END $$;

-- What a level may read.
CREATE FUNCTION er_internal.readable_by(level text) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT string_agg(quote_ident(relation), ', ') FROM er_internal.own_relations(), unnest(ARRAY[name, history]) relation
  WHERE relation = name AND (role = 'published' OR name = 'changes')
     OR level <> 'reader' AND (role = 'published' OR relation NOT LIKE 'er\_%')
$$;

CREATE PROCEDURE er_internal.apply_access() LANGUAGE plpgsql AS $$
DECLARE
  given record;
BEGIN
  FOR given IN SELECT role, level FROM access LOOP
    EXECUTE format('GRANT SELECT ON %1$s TO %2$I; GRANT SELECT (pruned_before) ON er_entity TO %2$I',
                   er_internal.readable_by(given.level), given.role);
  END LOOP;
END $$;

CREATE PROCEDURE er_internal.check_grantee(entity text, role text) LANGUAGE sql AS $$
  SELECT er_internal.known('role', $2, ARRAY(SELECT rolname::text FROM pg_roles WHERE rolname = $2 OR rolname !~ '^pg_' ORDER BY 1));
  CALL er_internal.require($2 <> current_user, format('role "%s" owns entity "%s"', $2, $1), 'An owner may always do everything.');
$$;

CREATE PROCEDURE er.grant_access(entity text, role text, level text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.grant_access IS 'makes a role a reader, steward or operator of the entity';

CREATE PROCEDURE er_internal.grant_access(entity text, role text, level text) LANGUAGE plpgsql AS $$
BEGIN
  CALL er_internal.revoke_access(entity, role);
  EXECUTE format('GRANT USAGE ON SCHEMA %1$I TO %2$I; GRANT REFERENCES (%3$I) ON er_access TO %2$I',
                 entity, role, er_internal.one_of('level', level, 'reader', 'steward', 'operator'));
  CALL er_internal.apply_access();
END $$;

CREATE PROCEDURE er.revoke_access(entity text, role text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.revoke_access IS 'takes back what er.grant_access gave';

CREATE PROCEDURE er_internal.revoke_access(entity text, role text) LANGUAGE plpgsql AS $$
BEGIN
  CALL er_internal.check_grantee(entity, role);
  EXECUTE format('REVOKE REFERENCES ON er_access FROM %1$I; REVOKE SELECT ON er_entity, %2$s FROM %1$I;
                  REVOKE USAGE ON SCHEMA %3$I FROM %1$I', role, er_internal.readable_by('operator'), entity);
END $$;
