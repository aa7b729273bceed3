-- An owner who is no superuser and has an empty search path uses every feature, and lets others in at each level.
SET client_min_messages = warning;
\set SHOW_CONTEXT never
CREATE ROLE regress_owner;
CREATE ROLE "regress_Reader ""R""";
CREATE ROLE regress_steward;
CREATE ROLE regress_operator;
CREATE ROLE regress_stranger IN ROLE pg_read_all_stats;
GRANT CREATE ON DATABASE :"DBNAME" TO regress_owner;

SET SESSION AUTHORIZATION regress_owner;
SET search_path = '';
\set people 40
\set ECHO none
\i test/fixtures/sources.sql
\i test/fixtures/entities.sql
\i test/fixtures/history.sql
\set ECHO all
SELECT kind, status, run_by FROM party.batches ORDER BY batch_id;
SELECT * FROM er.verify('party') UNION ALL SELECT * FROM er.verify('contract');
SELECT * FROM er.entities WHERE owner = current_user ORDER BY 1;

CALL er.grant_access('party', 'regress_Reader "R"', 'reader');
CALL er.grant_access('party', 'regress_steward', 'operator');
CALL er.grant_access('party', 'regress_steward', 'Steward');
CALL er.grant_access('party', 'regress_operator', 'operator');
CALL er.grant_access('party', 'regress_operator', 'admin');
CALL er.grant_access('party', 'regress_stewart', 'reader');
CALL er.revoke_access('party', 'regress_owner');
SELECT * FROM party.access ORDER BY level;

-- What is added or made again later is granted too.
CALL er.add_dataset('party', 'later', 'landing.addresses', exclude => 'id, person');
CALL er.drop_column('party', 'phone');
CALL er.run('party', '2024-03-04');
SELECT landing.id_of('2') AS id, (SELECT request_id FROM party.requests WHERE status = 'pending') AS request \gset

RESET SESSION AUTHORIZATION;
CREATE SCHEMA access_levels;
GRANT ALL ON SCHEMA access_levels TO PUBLIC;
SET search_path = access_levels;

-- Runs the statement as the role, and undoes it.
CREATE FUNCTION may(role text, statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('SET LOCAL ROLE %I', role);
  EXECUTE statement;
  RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN RETURN 'yes';
          WHEN insufficient_privilege THEN RETURN '-';
END $$;

SELECT statement, may('regress_stranger', s) AS stranger, may('regress_Reader "R"', s) AS reader, may('regress_steward', s) AS steward,
       may('regress_operator', s) AS operator, may('regress_owner', s) AS owner
FROM unnest(ARRAY[
  'TABLE party.golden', 'TABLE party.xref', 'TABLE party.golden_address', 'TABLE party.golden_later', 'TABLE party.changes',
  'SELECT party.changes_since(1)', 'SELECT er.resolve(''party'', $id)',
  'TABLE party.records', 'TABLE party.records_later', 'TABLE party.lineage', 'TABLE party.rejects', 'TABLE party.violations',
  'TABLE party.requests', 'TABLE party.reviews', 'TABLE party.decisions', 'TABLE party.batches', 'TABLE party.match_model',
  'TABLE party.effective_guid_policy', 'SELECT party.golden_as_of(1)', 'SELECT party.xref_as_of(''2024-03-02'')',
  'SELECT party.compare(1, 2)', 'SELECT er.explain(''party'', $id)', 'SELECT er.verify(''party'')',
  'SELECT er.report(''party'')', 'SELECT er.graph(''party'', $id)',
  'CALL er.approve(''party'', $request)', 'CALL er.override(''party'', $id, ''city'', ''Ys'')',
  'CALL er.split(''party'', $id, ARRAY[(''crm'', ''2'')])',
  'CALL er.run(''party'')', 'CALL er.stage(''party'')', 'CALL er.rollback(''party'')', 'CALL er.enable_source(''party'', ''web'', false)',
  'CALL er.train(''party'')', 'CALL er.migrate(''party'')', 'CALL er.reapply(''party'')',
  'CALL er.prepare(''party'', ''web'', ''access_levels'')',
  'CALL er.erase(''party'', $id)', 'CALL er.prune_history(''party'', 2)', 'CALL er.add_match_rule(''party'', ''r'', ''name'')',
  'CALL er.grant_access(''party'', ''regress_stranger'', ''reader'')', 'CALL er.drop_entity(''party'', true)',
  'UPDATE party.guid_policy SET persist_guid = false', 'DELETE FROM party.golden', 'TABLE party.er_records',
  'SELECT salt FROM party.er_entity', 'TABLE contract.golden']) statement,
  replace(replace(statement, '$id', :'id'), '$request', :'request') s;

-- A level goes with membership and with a renamed role, and not with the old name.
CREATE ROLE regress_member IN ROLE regress_operator;
ALTER ROLE regress_operator RENAME TO regress_night_shift;
CREATE ROLE regress_operator IN ROLE "regress_Reader ""R""";
SELECT role, may(role, 'CALL er.run(''party'')') FROM unnest('{regress_member, regress_night_shift, regress_operator}'::text[]) role;

-- Grants on whole tables give no level.
GRANT pg_read_all_data, pg_write_all_data TO regress_operator;
GRANT ALL ON ALL TABLES IN SCHEMA party TO regress_operator;
SELECT may('regress_operator', 'CALL er.run(''party'')');

-- Revoking leaves nothing behind that would keep the role from being dropped.
CALL er.revoke_access('party', 'regress_night_shift');
CALL er.revoke_access('party', 'regress_night_shift');
SELECT may('regress_member', 'CALL er.run(''party'')') AS run, may('regress_member', 'TABLE party.golden') AS read;
DROP ROLE regress_member, regress_night_shift;

-- A batch names the session's user, and an entity can change hands.
REASSIGN OWNED BY regress_owner TO regress_stranger;
SET SESSION AUTHORIZATION regress_steward;
CALL er.approve('party', :request);
SELECT kind, run_by FROM party.batches ORDER BY batch_id DESC LIMIT 1;
SELECT * FROM er.entities WHERE batch_group = 'nightly';
SET SESSION AUTHORIZATION regress_stranger;
CALL er.run_group('nightly');
SET SESSION AUTHORIZATION regress_owner;
CALL er.run('party');

RESET SESSION AUTHORIZATION;
DROP SCHEMA access_levels, landing, party, contract CASCADE;
REVOKE CREATE ON DATABASE :"DBNAME" FROM regress_owner;
DROP ROLE regress_owner, "regress_Reader ""R""", regress_steward, regress_operator, regress_stranger;
