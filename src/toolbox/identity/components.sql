CREATE FUNCTION er.components(edges text) RETURNS TABLE (node bigint, component bigint)
STABLE ROWS 100000 LANGUAGE c AS 'MODULE_PATHNAME', 'er_components';
COMMENT ON FUNCTION er.components IS 'each node of a query of edges, with the least node that it is connected to';

