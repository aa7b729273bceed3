-- Reading is allowed by ordinary grants. Calls are allowed by er_access, which each one checks.

-- What a level may read.
CREATE FUNCTION er_internal.readable_by(level text) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT string_agg(quote_ident(relation), ', ') FROM unnest(er_internal.own_relations()) relation
  WHERE relation = 'changes' OR relation IN (SELECT name FROM er_tables WHERE published)
     OR level <> 'reader' AND (relation NOT LIKE 'er\_%' OR relation IN (SELECT history FROM er_tables WHERE published))
$$;

CREATE PROCEDURE er_internal.apply_access() LANGUAGE plpgsql AS $$
DECLARE
  access record;
BEGIN
  -- A role that was dropped and made again under the same name has no use of the schema, and must not gain it here.
  FOR access IN SELECT role_name, level FROM er_access JOIN pg_roles ON rolname::text = role_name
                WHERE has_schema_privilege(pg_roles.oid, current_schema, 'USAGE') LOOP
    EXECUTE format('GRANT SELECT ON %1$s TO %2$I; GRANT SELECT (pruned_before) ON er_entity TO %2$I',
                   er_internal.readable_by(access.level), access.role_name);
  END LOOP;
END $$;

CREATE PROCEDURE er.grant_access(entity text, role text, level text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.grant_access IS 'makes a role a reader, steward or operator of the entity';

CREATE PROCEDURE er_internal.grant_access(entity text, role text, level text) LANGUAGE plpgsql AS $$
BEGIN
  PERFORM er_internal.known('role', role, ARRAY(SELECT rolname::text FROM pg_roles WHERE rolname = role OR rolname !~ '^pg_' ORDER BY 1));
  CALL er_internal.require(role <> current_user, format('role "%s" owns entity "%s"', role, entity), 'It may do everything already.');
  IF EXISTS (SELECT FROM er_access WHERE role_name = role) THEN
    CALL er_internal.revoke_access(entity, role);
  END IF;
  INSERT INTO er_access VALUES (role, er_internal.one_of('level', level, 'reader', 'steward', 'operator'));
  EXECUTE format('GRANT USAGE ON SCHEMA %I TO %I', entity, role);
  CALL er_internal.apply_access();
END $$;

CREATE PROCEDURE er.revoke_access(entity text, role text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.revoke_access IS 'takes back what er.grant_access gave';

CREATE PROCEDURE er_internal.revoke_access(entity text, role text) LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM er_access WHERE role_name = role;
  IF NOT FOUND THEN
    PERFORM er_internal.known('role', role, ARRAY(SELECT rolname::text FROM pg_roles WHERE rolname = role OR rolname !~ '^pg_' ORDER BY 1));
  ELSIF EXISTS (SELECT FROM pg_roles WHERE rolname::text = role) THEN
    EXECUTE format('REVOKE SELECT ON er_entity, %1$s FROM %2$I; REVOKE USAGE ON SCHEMA %3$I FROM %2$I',
                   er_internal.readable_by('operator'), role, entity);
  END IF;
END $$;
