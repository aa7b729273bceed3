CREATE PROCEDURE er.prepare(entity text, source text, into_schema text, prefix text DEFAULT '', suffix text DEFAULT '',
  validate boolean DEFAULT true, parent_columns text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_prepare';
COMMENT ON PROCEDURE er.prepare IS 'writes a source''s rows, cast, cleansed and checked, to tables, and loads nothing';

