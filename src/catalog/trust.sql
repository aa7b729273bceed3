-- How far each source is trusted for each attribute, which most_trusted goes by.

CREATE PROCEDURE er_internal.put_trust(source text, dataset text, attribute text, max float8, min float8,
                                       decay_seconds float8, curve text) LANGUAGE sql AS $$
  DELETE FROM er_trust t WHERE (t.source_name, t.dataset, t.attribute) = ($1, $2, $3);
  INSERT INTO er_trust VALUES ($1, $2, $3, $4, $5, $6, $7);
$$;

CREATE PROCEDURE er.set_trust(entity text, source text, columns text, max float8, min float8 DEFAULT NULL,
                              decay interval DEFAULT NULL, curve text DEFAULT 'linear', dataset text DEFAULT NULL)
LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.set_trust IS 'says how far a source is trusted for some columns, and how that falls with age';

CREATE PROCEDURE er_internal.set_trust(entity text, source text, columns text, max float8, min float8, decay interval,
                                       curve text, dataset text) LANGUAGE plpgsql AS $$
DECLARE
  attributes text[] := er_internal.attributes_of(er_internal.known_dataset(dataset));
  names text[] := CASE btrim(columns) WHEN '*' THEN attributes ELSE er_internal.parse_names(columns, 'columns') END;
  seconds float8 := extract(epoch FROM decay);
  name text;
BEGIN
  PERFORM er_internal.known_source(source);
  CALL er_internal.require(names <> '{}', 'columns names no column', 'List attributes, or give * for all of them.');
  min := coalesce(min, CASE WHEN decay IS NULL THEN max ELSE 0 END);
  CALL er_internal.require(0 <= min AND min <= max AND max < 'infinity', format('trust cannot fall from %s to %s', max, min),
                           'Give a finite max, and a min from 0 to max. A source that has no trust has 0.');
  CALL er_internal.require(decay IS NOT NULL OR min = max, 'min needs a decay',
                           'Give the time in which trust falls from max to min, such as decay => ''1 year''.');
  CALL er_internal.require(seconds > 0 AND decay <= '1000 years', format('decay cannot be %s', decay),
                           'Give a time above zero, of at most 1000 years.');
  FOREACH name IN ARRAY names LOOP
    CALL er_internal.put_trust(source, coalesce(dataset, ''), er_internal.known_loosely('attribute', name, attributes), max, min,
                               coalesce(seconds, 0), er_internal.one_of('curve', curve, 'linear', 'risl', 'sirl'));
  END LOOP;
END $$;

-- `claims` is a query of a source, its value and the verified one. It skips rows in which either value is missing.
CREATE FUNCTION er_internal.count_agreement(claims text) RETURNS TABLE (source_name text, compared bigint, agreed bigint)
STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'er_count_agreement';

CREATE PROCEDURE er.learn_trust(entity text, verified text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.learn_trust IS 'sets each source''s trust from how often it agrees with verified values';

CREATE PROCEDURE er_internal.learn_trust(entity text, verified text) LANGUAGE plpgsql AS $$
DECLARE
  given text[] := er_internal.column_names(verified::regclass);
  id_column text := er_internal.known_loosely('column', 'global_id', given);
  attributes text[] := ARRAY(SELECT attribute FROM unnest(er_internal.attributes_of('')) attribute
                             WHERE lower(attribute) IN (SELECT lower(btrim(name)) FROM unnest(given) name));
  unused text[] := ARRAY(SELECT name FROM unnest(given) name WHERE name <> id_column
                         AND lower(btrim(name)) NOT IN (SELECT lower(attribute) FROM unnest(attributes) attribute));
  claims text := $query$
    SELECT r.source_name, r.%I, v.%I FROM %s v JOIN xref x ON x.global_id = v.%I::bigint
    JOIN er_records r ON (r.source_name, r.source_key, r.er_state) = (x.source_name, x.source_key, 'a') $query$;
  learned record;
  unknown bigint;
BEGIN
  CALL er_internal.require(attributes <> '{}', format('%s has no column that is named as an attribute', verified),
                           format('Beside global_id give any of these: %s.', array_to_string(er_internal.attributes_of(''), ', ')));
  -- Each share is smoothed, so that one lucky value does not outrank nine right out of ten: a column's towards its
  -- source's, and that towards a half.
  FOR learned IN
    WITH counts AS MATERIALIZED (
      SELECT attribute, c.* FROM unnest(attributes) attribute,
        er_internal.count_agreement(format(claims, attribute, er_internal.known_loosely('column', attribute, given), verified, id_column)) c)
    SELECT source_name, attribute,
           100 * (coalesce(agreed, 0) + (coalesce(sum(agreed) OVER source, 0) + 1) / (coalesce(sum(compared) OVER source, 0) + 2))
               / (coalesce(compared, 0) + 1) AS trust
    FROM (SELECT source_name FROM er_feeds WHERE dataset = '') sources
    CROSS JOIN (SELECT DISTINCT attribute FROM counts WHERE compared > 0) checked LEFT JOIN counts USING (source_name, attribute)
    WINDOW source AS (PARTITION BY source_name)
  LOOP
    CALL er_internal.put_trust(learned.source_name, '', learned.attribute, learned.trust::float8, learned.trust::float8, 0, 'linear');
  END LOOP;
  CALL er_internal.require(FOUND, format('no value of %s can be compared with a record''s', verified),
                           format('Run entity "%s" first, and take the IDs from its golden table.', entity));

  EXECUTE format('SELECT count(*) FROM %s v WHERE NOT EXISTS (SELECT FROM xref x WHERE x.global_id = v.%I::bigint)', verified, id_column)
  INTO unknown;
  IF unknown > 0 OR unused <> '{}' THEN
    RAISE NOTICE 'not used: %', concat_ws('; ', nullif(unknown, 0) || ' of the rows, whose global_id is not a live one',
                                          'no attribute for ' || nullif(array_to_string(unused, ', '), ''));
  END IF;
END $$;
