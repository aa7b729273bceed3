CREATE PROCEDURE er.train(entity text, rule text DEFAULT NULL, wait interval DEFAULT '0')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_train';
COMMENT ON PROCEDURE er.train IS 'learns the models of fuzzy rules again from the staged records; the next run applies them';
