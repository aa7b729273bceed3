-- as_of takes a date, a time or their text. One without a zone is in UTC, whatever the session's.

CREATE PROCEDURE er.run(entity text, as_of anycompatible DEFAULT now(), sources text DEFAULT NULL, validate boolean DEFAULT true,
  skip_guard text DEFAULT NULL, rebuild boolean DEFAULT false, wait interval DEFAULT '0')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_run';
COMMENT ON PROCEDURE er.run IS 'brings the entity up to date with its sources, in one batch';

CREATE PROCEDURE er.stage(entity text, as_of anycompatible DEFAULT now(), sources text DEFAULT NULL, validate boolean DEFAULT true,
  skip_guard text DEFAULT NULL, rebuild boolean DEFAULT false, wait interval DEFAULT '0')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_stage';
COMMENT ON PROCEDURE er.stage IS 'the first step of a run: from sources to records';

CREATE PROCEDURE er.merge_records(entity text, as_of anycompatible DEFAULT NULL::timestamptz, skip_guard text DEFAULT NULL,
  rebuild boolean DEFAULT false, wait interval DEFAULT '0')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_merge_records';
COMMENT ON PROCEDURE er.merge_records IS 'the second step of a run: matches, clusters and assigns IDs';

CREATE PROCEDURE er.survive_records(entity text, as_of anycompatible DEFAULT NULL::timestamptz, rebuild boolean DEFAULT false,
  wait interval DEFAULT '0')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_survive_records';
COMMENT ON PROCEDURE er.survive_records IS 'the third step of a run: publishes golden values';
