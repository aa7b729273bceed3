-- Cleansers, checks and references. They share one set of names.

CREATE FUNCTION er_internal.quality_rule_names() RETURNS text[] STABLE LANGUAGE sql AS $$
  SELECT ARRAY(SELECT rule FROM er_quality_rules UNION SELECT rule FROM er_references ORDER BY 1)
$$;

CREATE PROCEDURE er_internal.alter_published(dataset text, action text) LANGUAGE plpgsql AS $$
DECLARE
  dependents text;
BEGIN
  CALL er_internal.on_all_versions(er_internal.table_of('golden', dataset), 'ALTER TABLE %I ' || action);
  CALL er_internal.create_as_of_functions(er_internal.table_of('golden', dataset));
EXCEPTION WHEN dependent_objects_still_exist THEN
  GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
  RAISE dependent_objects_still_exist USING MESSAGE = 'other objects depend on the reference''s column', DETAIL = dependents,
    HINT = 'Drop them first.';
END $$;

CREATE PROCEDURE er_internal.drop_quality_rule(rule text) LANGUAGE plpgsql AS $$
DECLARE
  referring text;
BEGIN
  DELETE FROM er_quality_rules r WHERE r.rule = drop_quality_rule.rule;
  DELETE FROM er_references r WHERE r.rule = drop_quality_rule.rule RETURNING r.dataset INTO referring;
  IF FOUND THEN
    CALL er_internal.alter_published(referring, format('DROP COLUMN %I', rule || '_global_id'));
    CALL er_internal.outdate_stamps('survive');
  END IF;
END $$;

-- A rule that replaces another takes its place in the order.
CREATE PROCEDURE er_internal.put_quality_rule(rule text, attribute text, expression text, severity text, message text,
  downgrade float8, phase text, suite text, dataset text, applies_when text) LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  place bigint := (SELECT coalesce(max(r.position) FILTER (WHERE r.rule = rule), max(r.position) + 1, 1) FROM er_quality_rules r);
BEGIN
  CALL er_internal.check_name('rule', rule);
  CALL er_internal.check_name('suite', suite);
  CALL er_internal.drop_quality_rule(rule);
  INSERT INTO er_quality_rules
  VALUES (er_internal.one_of('phase', phase, 'source', 'golden'), rule, place, suite, er_internal.known_dataset(dataset),
          attribute, expression, applies_when, severity, message, downgrade);
END $$;

CREATE PROCEDURE er.add_cleanser(entity text, rule text, attribute text, value text, phase text DEFAULT 'source',
  suite text DEFAULT 'default', dataset text DEFAULT NULL, applies_when text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_cleanser IS 'sets an attribute to a SQL expression, on each record or each golden row';

CREATE PROCEDURE er_internal.add_cleanser(entity text, rule text, attribute text, value text, phase text, suite text,
  dataset text, applies_when text) LANGUAGE plpgsql AS $$
DECLARE
  attributes text[] := er_internal.attributes_of(er_internal.known_dataset(dataset));
BEGIN
  attribute := er_internal.known_loosely('attribute', attribute, attributes);
  CALL er_internal.put_quality_rule(rule, attribute, value, 'reject', NULL, NULL, phase, suite, dataset, applies_when);
END $$;

CREATE PROCEDURE er.add_check(entity text, rule text, must text, severity text DEFAULT 'reject', message text DEFAULT NULL,
  downgrade float8 DEFAULT NULL, phase text DEFAULT 'source', suite text DEFAULT 'default', dataset text DEFAULT NULL,
  applies_when text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_check IS 'keeps out, or lists, the rows for which a SQL condition is false';

CREATE PROCEDURE er_internal.add_check(entity text, rule text, must text, severity text, message text, downgrade float8,
  phase text, suite text, dataset text, applies_when text) LANGUAGE plpgsql AS $$
BEGIN
  severity := er_internal.one_of('severity', severity, 'reject', 'warn');
  CALL er_internal.check_share('downgrade', downgrade);
  CALL er_internal.require(downgrade IS NULL OR severity = 'warn' AND lower(phase) <> 'golden',
                           'downgrade lowers the trust in a record that is let in with a warning',
                           'Pass severity => ''warn'' in the source phase, or leave downgrade out.');
  CALL er_internal.put_quality_rule(rule, NULL, must, severity, message, downgrade, phase, suite, dataset, applies_when);
END $$;

CREATE PROCEDURE er_internal.check_reference(entity text, rule text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_check_reference';

CREATE PROCEDURE er.add_reference(entity text, rule text, columns text, target_entity text, target_source text DEFAULT NULL,
  dataset text DEFAULT NULL, on_error text DEFAULT 'row')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_reference IS 'says that columns hold a source key of an entity, and publishes its ID as <rule>_global_id';

CREATE PROCEDURE er_internal.add_reference(entity text, rule text, columns text, target_entity text, target_source text,
  dataset text, on_error text) LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  id_column text := rule || '_global_id';
BEGIN
  dataset := er_internal.known_dataset(dataset);
  CALL er_internal.check_name('rule', rule, 53);
  -- A reference that stays in its dataset keeps its column, and so the views that users have made of it.
  DELETE FROM er_references r WHERE r.rule = rule AND r.dataset = dataset;
  IF NOT FOUND THEN
    CALL er_internal.drop_quality_rule(rule);
    IF id_column IN (SELECT column_name FROM er_internal.columns_of(er_internal.table_of('golden', dataset))) THEN
      RAISE duplicate_column USING MESSAGE = format('the published table has a column "%s" already', id_column),
        HINT = 'A reference adds the column <rule>_global_id. Give the rule another name.';
    END IF;
    CALL er_internal.alter_published(dataset, format('ADD COLUMN %I bigint', id_column));
  END IF;
  INSERT INTO er_references
  VALUES (rule, dataset, columns, target_entity, target_source, er_internal.one_of('on_error', on_error, 'row', 'parent', 'warn'));
  CALL er_internal.check_reference(entity, rule);
END $$;

