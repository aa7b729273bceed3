-- A ruleset holds match rules and survivorship. The entity names the one that is enabled, so there cannot be two.

CREATE PROCEDURE er_internal.put_ruleset(ruleset text) LANGUAGE plpgsql AS $$
BEGIN
  CALL er_internal.check_name('ruleset', ruleset);
  INSERT INTO er_rulesets VALUES (ruleset) ON CONFLICT DO NOTHING;
  IF FOUND THEN
    RAISE NOTICE 'ruleset "%" is new, and has no say until er.enable_ruleset', ruleset;
  END IF;
END $$;

CREATE FUNCTION er_internal.known_ruleset(ruleset text) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT er_internal.known('ruleset', $1, ARRAY(SELECT r.ruleset FROM er_rulesets r ORDER BY 1))
$$;

CREATE PROCEDURE er.enable_ruleset(entity text, ruleset text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.enable_ruleset IS 'makes the next runs use this ruleset instead of the one before';

CREATE PROCEDURE er_internal.enable_ruleset(entity text, ruleset text) LANGUAGE sql AS $$
  UPDATE er_entity SET ruleset = er_internal.known_ruleset(enable_ruleset.ruleset)
$$;

CREATE PROCEDURE er.copy_ruleset(entity text, from_ruleset text, to_ruleset text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.copy_ruleset IS 'starts a variant of a ruleset, replacing one of that name';

CREATE PROCEDURE er_internal.copy_ruleset(entity text, from_ruleset text, to_ruleset text) LANGUAGE sql AS $$
  CALL er_internal.require(er_internal.known_ruleset(from_ruleset) <> to_ruleset, 'a ruleset cannot be copied onto itself',
                           'Give the copy another name.');
  CALL er_internal.put_ruleset(to_ruleset);
  DELETE FROM er_match_rules WHERE ruleset = to_ruleset;
  DELETE FROM er_survivorship WHERE ruleset = to_ruleset;
  INSERT INTO er_match_rules
  SELECT copy.* FROM er_match_rules r, jsonb_populate_record(r, jsonb_build_object('ruleset', to_ruleset)) copy
  WHERE r.ruleset = from_ruleset;
  INSERT INTO er_survivorship SELECT to_ruleset, dataset, rules, keep, group_by FROM er_survivorship WHERE ruleset = from_ruleset;
$$;

CREATE PROCEDURE er.drop_ruleset(entity text, ruleset text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.drop_ruleset IS 'drops a ruleset that is not enabled';

CREATE PROCEDURE er_internal.drop_ruleset(entity text, ruleset text) LANGUAGE plpgsql AS $$
DECLARE
  is_enabled boolean := er_internal.known_ruleset(ruleset) = (SELECT e.ruleset FROM er_entity e);
BEGIN
  CALL er_internal.require(NOT is_enabled, format('entity "%s" uses ruleset "%s"', entity, ruleset), 'Enable another first.');
  DELETE FROM er_match_rules r WHERE r.ruleset = drop_ruleset.ruleset;
  DELETE FROM er_survivorship r WHERE r.ruleset = drop_ruleset.ruleset;
  DELETE FROM er_rulesets r WHERE r.ruleset = drop_ruleset.ruleset;
END $$;

CREATE PROCEDURE er.set_survivorship(entity text, rules text DEFAULT NULL, dataset text DEFAULT NULL, keep text DEFAULT NULL,
  group_by text DEFAULT NULL, ruleset text DEFAULT 'default')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.set_survivorship IS 'says which values go into the golden rows of the entity or of a child dataset';

CREATE PROCEDURE er_internal.set_survivorship(entity text, rules text, dataset text, keep text, group_by text, ruleset text)
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
  dataset := er_internal.known_dataset(dataset);
  keep := er_internal.one_of('keep', keep, 'distinct', 'all', 'best');
  CALL er_internal.require(dataset <> '' OR coalesce(keep, group_by) IS NULL, 'keep and group_by are for child datasets',
                           format('Name the dataset: entity "%s" itself has one row for each global ID.', entity));
  CALL er_internal.require(group_by IS NULL OR keep IS NOT DISTINCT FROM 'best', 'group_by needs keep => ''best''',
                           'Pass that too, or leave group_by out.');
  IF dataset <> '' AND btrim(rules) <> '' AND keep IS DISTINCT FROM 'best' THEN
    RAISE NOTICE 'dataset "%" keeps % rows, so its rules have no say', dataset, coalesce(keep, 'distinct')
      USING HINT = 'Pass keep => ''best'' to choose values by rules.';
  END IF;
  CALL er_internal.put_ruleset(ruleset);
  DELETE FROM er_survivorship s WHERE s.ruleset = ruleset AND s.dataset = dataset;
  INSERT INTO er_survivorship VALUES (ruleset, dataset, rules, keep, group_by);
END $$;

CREATE PROCEDURE er.drop_rule(entity text, rule text, ruleset text DEFAULT 'default') LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.drop_rule IS 'drops a rule of any kind';

CREATE PROCEDURE er_internal.drop_rule(entity text, rule text, ruleset text) LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
  ruleset := er_internal.known_ruleset(ruleset);
  rule := er_internal.known('rule', rule, ARRAY(SELECT r.rule FROM er_match_rules r WHERE r.ruleset = ruleset ORDER BY 1) ||
                                          er_internal.quality_rule_names());
  DELETE FROM er_match_rules r WHERE r.rule = rule AND r.ruleset = ruleset;
  IF NOT FOUND THEN
    CALL er_internal.drop_quality_rule(rule);
  ELSIF rule = ANY (er_internal.quality_rule_names()) THEN
    RAISE NOTICE 'dropped match rule "%", but not the quality rule of that name', rule USING HINT = 'Call it again to drop that too.';
  END IF;
END $$;
