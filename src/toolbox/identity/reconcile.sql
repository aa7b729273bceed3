CREATE FUNCTION er.reconcile(members text, policy regclass DEFAULT NULL)
RETURNS TABLE (cluster bigint, kept_id bigint, action text, change_set bigint, needs_approval boolean)
STABLE ROWS 100000 LANGUAGE c AS 'MODULE_PATHNAME', 'er_reconcile';
COMMENT ON FUNCTION er.reconcile IS 'which cluster keeps which ID, for a query of member, old ID and cluster';

