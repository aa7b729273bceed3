CREATE PROCEDURE er.run_group(batch_group text, as_of anycompatible DEFAULT now(), validate boolean DEFAULT true,
  wait interval DEFAULT '0')
LANGUAGE c AS 'MODULE_PATHNAME', 'er_run_group';
COMMENT ON PROCEDURE er.run_group IS 'runs the entities of a batch group in one transaction, referenced ones first';

