-- Each of a steward's calls is a batch of its own. `records` is an array of (source, key) rows.

CREATE PROCEDURE er.approve(entity text, request_id bigint, keep_id bigint DEFAULT NULL, comment text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_approve';
COMMENT ON PROCEDURE er.approve IS 'applies a pending request';

CREATE PROCEDURE er.reject(entity text, request_id bigint, comment text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_reject';
COMMENT ON PROCEDURE er.reject IS 'decides for the grouping before a pending request';

CREATE PROCEDURE er.review(entity text, review_id bigint, is_match boolean, comment text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_review';
COMMENT ON PROCEDURE er.review IS 'settles a doubtful link';

CREATE PROCEDURE er.merge(entity text, global_ids bigint[], keep_id bigint DEFAULT NULL, comment text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_merge';
COMMENT ON PROCEDURE er.merge IS 'joins clusters';

CREATE PROCEDURE er.split(entity text, global_id bigint, records record[], comment text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_split';
COMMENT ON PROCEDURE er.split IS 'takes records out of a cluster, into one of their own';

CREATE PROCEDURE er.create_group(entity text, records record[], comment text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_create_group';
COMMENT ON PROCEDURE er.create_group IS 'forms a cluster of these records';

CREATE PROCEDURE er.rearrange(entity text, records record[], global_id bigint, comment text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_rearrange';
COMMENT ON PROCEDURE er.rearrange IS 'moves records to a cluster';

CREATE PROCEDURE er.override(entity text, global_id bigint, attribute text, value anycompatible, comment text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_override';
COMMENT ON PROCEDURE er.override IS 'pins a golden value';

CREATE PROCEDURE er.release(entity text, decision_id bigint, comment text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_release';
COMMENT ON PROCEDURE er.release IS 'ends a decision, an override or a direct delete, so that the rules apply again';

-- The record that a golden value came from.
CREATE FUNCTION er_internal.supplier_of(id bigint, attribute_name text) RETURNS integer STABLE LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT value.record_no FROM er_lineage, unnest(records, origins) value (record_no, origin_no)
          WHERE global_id = id AND origin_no IN (SELECT origin_no FROM er_origins WHERE attribute = attribute_name));
END $$;
