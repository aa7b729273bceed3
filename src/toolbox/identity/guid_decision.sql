CREATE FUNCTION er.guid_decision(action text, policy regclass DEFAULT NULL, OUT persist boolean, OUT approval boolean)
STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'er_guid_decision';
COMMENT ON FUNCTION er.guid_decision IS 'whether an action keeps an ID and needs approval, after the overrides';

