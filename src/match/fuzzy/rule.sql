CREATE PROCEDURE er.add_fuzzy_rule(entity text, rule text, compare text, block text DEFAULT NULL, merge_at float8 DEFAULT NULL,
  review_at float8 DEFAULT NULL, max_block integer DEFAULT NULL, ruleset text DEFAULT 'default')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_fuzzy_rule IS 'links the records that are alike, by a model that is learned from the data';

CREATE PROCEDURE er_internal.add_fuzzy_rule(entity text, rule text, compare text, block text, merge_at float8, review_at float8,
  max_block integer, ruleset text) LANGUAGE sql AS $$
  CALL er_internal.put_match_rule(ruleset, rule, 'fuzzy', jsonb_build_object(
    'compare', compare, 'block', block, 'merge_at', merge_at, 'review_at', review_at, 'max_block', max_block));
$$;
