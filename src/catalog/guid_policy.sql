CREATE PROCEDURE er_internal.create_guid_policy() LANGUAGE plpgsql AS $$
BEGIN
  ALTER TABLE guid_policy
    ADD CHECK (action IN ('add', 'delete', 'merge', 'merge_and_add', 'split', 'split_and_merge', 'create', 'rearrange')),
    ALTER persist_guid SET NOT NULL, ALTER manual_approval SET NOT NULL, ALTER persist_manual_action SET NOT NULL,
    ALTER persist_guid SET DEFAULT true, ALTER manual_approval SET DEFAULT false, ALTER persist_manual_action SET DEFAULT true;
  INSERT INTO guid_policy (action)
  VALUES ('add'), ('delete'), ('merge'), ('merge_and_add'), ('split'), ('split_and_merge'), ('create'), ('rearrange');

  EXECUTE format($ddl$
    CREATE FUNCTION er_log_policy() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = %I, pg_temp AS
    'BEGIN PERFORM er_internal.log_configuration(''guid_policy'', to_jsonb(NEW)); RETURN NULL; END' $ddl$, current_schema);
  REVOKE ALL ON FUNCTION er_log_policy FROM PUBLIC;
  CREATE TRIGGER er_log AFTER UPDATE ON guid_policy FOR EACH ROW WHEN (OLD IS DISTINCT FROM NEW) EXECUTE FUNCTION er_log_policy();

  EXECUTE format('CREATE FUNCTION er_ruling(action text, OUT persist boolean, OUT approval boolean) STABLE LANGUAGE plpgsql AS %L',
                 format('BEGIN SELECT * INTO persist, approval FROM er.guid_decision(action, %L); END',
                        format('%I.guid_policy', current_schema)));
  CREATE VIEW effective_guid_policy AS
  SELECT action, ruling.persist AS persist_guid, ruling.approval AS manual_approval,
         CASE WHEN action IN ('merge', 'split', 'create', 'rearrange') THEN persist_manual_action END AS persist_manual_action,
         CASE action WHEN 'add' THEN 'always persists' WHEN 'delete' THEN 'always persists, and needs no approval' END AS fixed
  FROM guid_policy, er_ruling(action) ruling;
  COMMENT ON VIEW effective_guid_policy IS 'guid_policy after its overrides';
END $$;
