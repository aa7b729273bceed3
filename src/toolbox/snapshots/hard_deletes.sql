CREATE PROCEDURE er.detect_hard_deletes(landing text, previous text, key text, flag_column text,
                                        flag_value anycompatible, end_date_column text DEFAULT NULL,
                                        refresh_previous boolean DEFAULT false, skip_guard boolean DEFAULT false,
                                        INOUT flagged bigint DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_detect_hard_deletes';
COMMENT ON PROCEDURE er.detect_hard_deletes IS 'puts the rows that have left a landing table back into it, flagged';

