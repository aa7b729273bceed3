-- Match rules of every kind.

-- Replaces the rule of that name. `settings` has the other columns of its row.
CREATE PROCEDURE er_internal.put_match_rule(ruleset text, rule text, kind text, settings jsonb) LANGUAGE plpgsql AS $$
BEGIN
  CALL er_internal.check_name('rule', rule);
  CALL er_internal.put_ruleset(ruleset);
  DELETE FROM er_match_rules r WHERE r.ruleset = put_match_rule.ruleset AND r.rule = put_match_rule.rule;
  INSERT INTO er_match_rules
  SELECT * FROM jsonb_populate_record(NULL::er_match_rules, settings || jsonb_build_object('ruleset', ruleset, 'rule', rule, 'kind', kind));
END $$;

CREATE PROCEDURE er.add_match_rule(entity text, rule text, keys text, condition text DEFAULT NULL, review boolean DEFAULT false,
  case_sensitive boolean DEFAULT false, max_shared integer DEFAULT 100, ruleset text DEFAULT 'default')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_match_rule IS 'links the records that are equal on all the keys';

CREATE PROCEDURE er_internal.add_match_rule(entity text, rule text, keys text, condition text, review boolean,
  case_sensitive boolean, max_shared integer, ruleset text) LANGUAGE sql AS $$
  CALL er_internal.require(max_shared >= 2, format('max_shared cannot be %s', max_shared), 'It takes two records to make a link.');
  CALL er_internal.put_match_rule(ruleset, rule, 'key', jsonb_build_object(
    'keys', keys, 'condition', condition, 'review', review, 'case_sensitive', case_sensitive, 'max_shared', max_shared));
$$;

CREATE PROCEDURE er_internal.check_pairs(entity text, relation text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_check_pairs';

CREATE PROCEDURE er.add_match_pairs(entity text, rule text, relation text, merge_at float8, review_at float8 DEFAULT NULL,
  condition text DEFAULT NULL, ruleset text DEFAULT 'default')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_match_pairs IS 'links the (source_a, key_a, source_b, key_b, score) rows of another matcher';

CREATE PROCEDURE er_internal.add_match_pairs(entity text, rule text, relation text, merge_at float8, review_at float8,
  condition text, ruleset text) LANGUAGE sql AS $$
  CALL er_internal.require(merge_at <> 'NaN', 'merge_at is not a number', 'Give the least score that links two records.');
  CALL er_internal.require(review_at <= merge_at, format('review_at, %s, is above merge_at, %s', review_at, merge_at),
                           'Scores from review_at up to merge_at go to a steward.');
  CALL er_internal.check_pairs(entity, relation);
  CALL er_internal.put_match_rule(ruleset, rule, 'pairs', jsonb_build_object(
    'relation', relation, 'merge_at', merge_at, 'review_at', review_at, 'condition', condition));
$$;

CREATE PROCEDURE er.add_conflict_rule(entity text, rule text, columns text, ruleset text DEFAULT 'default')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_conflict_rule IS 'keeps records with different values in any of these columns out of one cluster';

CREATE PROCEDURE er_internal.add_conflict_rule(entity text, rule text, columns text, ruleset text) LANGUAGE sql AS $$
  CALL er_internal.require(er_internal.parse_names(columns, 'columns') <> '{}', 'columns is empty', 'Name an attribute.');
  CALL er_internal.put_match_rule(ruleset, rule, 'conflict', jsonb_build_object('keys', columns));
$$;

CREATE PROCEDURE er.add_fuzzy_rule(entity text, rule text, compare text, block text DEFAULT NULL, merge_at float8 DEFAULT NULL,
  review_at float8 DEFAULT NULL, max_block integer DEFAULT NULL, ruleset text DEFAULT 'default')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_fuzzy_rule IS 'links the records that are alike, by a model that is learned from the data';

CREATE PROCEDURE er_internal.add_fuzzy_rule(entity text, rule text, compare text, block text, merge_at float8, review_at float8,
  max_block integer, ruleset text) LANGUAGE sql AS $$
  CALL er_internal.put_match_rule(ruleset, rule, 'fuzzy', jsonb_build_object(
    'compare', compare, 'block', block, 'merge_at', merge_at, 'review_at', review_at, 'max_block', max_block));
$$;
