CREATE FUNCTION er.diff(old text, new text, key text, ignore text DEFAULT NULL)
RETURNS TABLE (key text, change text, columns text[])
STABLE ROWS 10000 LANGUAGE c AS 'MODULE_PATHNAME', 'er_diff';
COMMENT ON FUNCTION er.diff IS 'the rows that were inserted, updated or deleted between two snapshots';

