CREATE FUNCTION er.graph(entity text, global_id bigint) RETURNS text
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'er_read_as_steward';
COMMENT ON FUNCTION er.graph IS 'a cluster''s golden record, members and links, in Graphviz''s DOT language';

-- Text for one of Graphviz's HTML-like labels, in which a backslash is special too, and an element can't be empty.
CREATE FUNCTION er_internal.dot(value text) RETURNS text IMMUTABLE LANGUAGE sql AS $$
  SELECT coalesce(nullif(replace(er_internal.html(CASE WHEN length(value) > 48 THEN left(value, 45) || '...' ELSE value END), '\', '\\'), ''), ' ')
$$;

CREATE FUNCTION er_internal.dot_box(node text, title text, colour text, rows_html text) RETURNS text IMMUTABLE LANGUAGE sql AS $$
  SELECT format(E'  %s [label=<<table border="1" color="%s" bgcolor="white" cellborder="0" cellspacing="0" cellpadding="4">'
                '<tr><td colspan="3" align="left" bgcolor="%2$s"><font color="white"><b>%s</b></font></td></tr>%s</table>>];\n',
                node, colour, er_internal.dot(title), rows_html)
$$;

CREATE FUNCTION er_internal.dot_row(attribute text, value text, is_strong boolean, note text DEFAULT NULL, note_colour text DEFAULT NULL)
RETURNS text IMMUTABLE LANGUAGE sql AS $$
  SELECT format('<tr><td align="left"><font color="#5d6878">%s</font></td><td align="left">%s</td><td align="left">%s</td></tr>',
                er_internal.dot(attribute), format(CASE WHEN is_strong THEN '<b>%s</b>' ELSE '%s' END, er_internal.dot(value)),
                '<font point-size="9" color="' || note_colour || '">' || er_internal.dot(note) || '</font>')
$$;

-- A member's values that were published are bold. Boxes and labels bring their own background, so any page will do.
CREATE FUNCTION er_internal.graph(entity text, id bigint) RETURNS text STABLE LANGUAGE plpgsql AS $$
DECLARE
  attributes text[] := er_internal.attributes_of('');
  most_with_values CONSTANT integer := 12;
BEGIN
  RETURN (
    WITH facts AS MATERIALIZED (SELECT * FROM er_internal.explain(entity, id) WITH ORDINALITY),
    members AS MATERIALIZED (
      SELECT source_name, source_key, detail, 'r' || ordinality AS node, ordinality, count(*) OVER () AS size,
             er_internal.colour(dense_rank() OVER (ORDER BY source_name COLLATE "C")) AS colour
      FROM facts WHERE kind = 'member'),
    -- A look-up, as the planner expects few members and would join a large cluster's in quadratic time.
    nodes AS MATERIALIZED (SELECT jsonb_object_agg(er.key(source_name, source_key), node) AS named FROM members),
    published AS MATERIALIZED (
      SELECT facts.*, node, colour FROM facts LEFT JOIN members USING (source_name, source_key) WHERE kind = 'value')
    SELECT concat(
      E'graph entity {\n  graph [bgcolor=transparent, compound=true, nodesep=0.4, ranksep=0.35, pad=0.2, rankdir=LR];\n',
      E'  node [shape=plain, fontname=Helvetica, fontsize=11, fontcolor="#1b2330"];\n',
      E'  edge [color="#8b95a3", penwidth=1.5, fontname=Helvetica, fontsize=10, fontcolor="#1b2330"];\n',
      er_internal.dot_box('golden', format('%s %s', entity, id), '#9a7411',
        (SELECT string_agg(er_internal.dot_row(attribute, value, false,
                                               CASE rule WHEN 'override' THEN rule ELSE source_name || ' ' || source_key END,
                                               CASE rule WHEN 'override' THEN '#5d6878' ELSE colour END), '' ORDER BY ordinality)
         FROM published)),
      E'  subgraph cluster_members {\n  graph [style="rounded,dashed", color="#8b95a3", margin=16];\n',
      (SELECT string_agg(er_internal.dot_box(node, source_name || ' ' || source_key, colour, CASE WHEN size <= most_with_values THEN
                (SELECT string_agg(er_internal.dot_row(key, value, (members.node, key) IN (SELECT p.node, p.attribute FROM published p WHERE p.rule <> 'override')),
                                   '' ORDER BY array_position(attributes, key))
                 FROM jsonb_each_text(detail::jsonb)) END), '' ORDER BY ordinality)
       FROM members),
      (SELECT string_agg(format(E'  %s -- %s [label=<<table border="0" bgcolor="#eef1f6" cellpadding="2"><tr><td>%s</td></tr></table>>];\n',
                                named ->> er.key(source_name, source_key), named ->> er.key(other_source, other_key),
                                er_internal.dot(concat_ws(' ', rule, round(score::numeric, 3)))), '' ORDER BY ordinality)
       FROM facts, nodes WHERE kind = 'link'),
      E'  }\n  golden -- r1 [lhead=cluster_members, style=dashed, minlen=2];\n}'));
END $$;
