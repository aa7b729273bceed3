CREATE PROCEDURE er.survive_table(input text, output text, group_by text, rules text, order_by text DEFAULT NULL,
                                  sort_input boolean DEFAULT true)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_survive_table';
COMMENT ON PROCEDURE er.survive_table IS 'creates a table with one row for each group of the input, chosen by rules';

