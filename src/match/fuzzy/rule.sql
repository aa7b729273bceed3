CREATE PROCEDURE er.add_fuzzy_rule(entity text, rule text, compare text, block text DEFAULT NULL, merge_at float8 DEFAULT NULL,
  review_at float8 DEFAULT NULL, max_block integer DEFAULT NULL, ruleset text DEFAULT 'default')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_fuzzy_rule IS 'links the records that are alike, by a model that is learned from the data';

CREATE PROCEDURE er_internal.add_fuzzy_rule(entity text, rule text, compare text, block text, merge_at float8, review_at float8,
  max_block integer, ruleset text) LANGUAGE sql AS $$
  CALL er_internal.put_match_rule(ruleset, rule, 'fuzzy', jsonb_build_object(
    'compare', compare, 'block', block, 'merge_at', merge_at, 'review_at', review_at, 'max_block', max_block));
$$;

CREATE PROCEDURE er_internal.create_model_tables() LANGUAGE plpgsql AS $$
BEGIN
  CALL er_internal.create_versioned_table('er_models', 'rule text COLLATE "C", definition text COLLATE "C", digest text, content bytea',
                                          ARRAY['rule, definition']);
  ALTER TABLE er_models ALTER content SET STORAGE EXTERNAL;
  CALL er_internal.create_versioned_table('er_model_lines',
    'rule text COLLATE "C", line integer, item text, value text, attribute text, level text, m float8, u float8, weight float8',
    ARRAY['rule, line']);
  CREATE VIEW match_model AS
  SELECT rule COLLATE "default", item, value, attribute, level, m, u, weight FROM er_model_lines ORDER BY er_model_lines.rule, line;
  COMMENT ON VIEW match_model IS 'what the fuzzy rules have learned: thresholds, blocks, and weights in bits';
END $$;
