-- Random rules on random groups, against a naive evaluator. Each part of a rule is drawn twice over: as it is
-- written, and as SQL that does what the manual says.
CREATE SCHEMA survive_property;
SET search_path = survive_property;
SET jit = off;
SELECT FROM setseed(0.25);

CREATE TABLE t (n int, s text COLLATE "C", u text COLLATE "C", i int, x numeric);
CREATE TYPE part AS (rule text, sql text);
CREATE FUNCTION pick(VARIADIC choices anyarray) RETURNS anyelement LANGUAGE sql
AS 'SELECT choices[1 + floor(random() * cardinality(choices))]';

-- NULL where the value is missing
CREATE FUNCTION value(record text, col text) RETURNS text
RETURN format('CASE WHEN trim(%1$s.%2$s::text) <> '''' THEN %1$s.%2$s END', record, col);

CREATE FUNCTION side(record text, is_text boolean) RETURNS part LANGUAGE plpgsql AS $$
DECLARE
  col text := CASE WHEN is_text THEN pick('s'::text, 'u') ELSE pick('i'::text, 'x') END;
  other text := pick('s'::text, 'u', 'x');
  name text := record || '.' || col;
  literal text := CASE WHEN is_text THEN pick('''a'''::text, '''bb''') ELSE pick('1'::text, '2', '1.5') END;
BEGIN
  IF record = 'literal' THEN RETURN (literal, literal); END IF;
  IF is_text THEN
    RETURN pick((name, value(record, col))::part, ('TRIM(' || name || ')', 'trim(' || value(record, col) || ')')::part);
  END IF;
  RETURN pick((name, name)::part, (name || ' * 2 - 1', name || ' * 2 - 1')::part,
    (format('SIZEOF(%s.%s)', record, other), format('coalesce(length(%s::text), 0)', value(record, other)))::part);
END $$;

CREATE FUNCTION comparison(negated boolean) RETURNS part LANGUAGE plpgsql AS $$
DECLARE
  is_text boolean := random() < 0.5;
  against text := pick('b'::text, 'b', 'c', 'literal');
  l part := side('c', is_text);
  r part := side(against, is_text);
  signs text[] := '{=,<,>,<=,>=,<>}';  -- opposites mirror each other
  which int := 1 + floor(random() * 6);
  sign text := signs[CASE WHEN negated THEN 7 - which ELSE which END];
  no_best text := CASE against WHEN 'b' THEN 'b.n IS NULL' ELSE 'false' END;
BEGIN
  RETURN (format('%s %s %s', l.rule, signs[which], r.rule), CASE sign
    WHEN '=' THEN format('(%s OR %s IS NOT DISTINCT FROM %s)', no_best, l.sql, r.sql)
    WHEN '<>' THEN format('(%s OR %s IS DISTINCT FROM %s)', no_best, l.sql, r.sql)
    ELSE format('(%s IS NOT NULL AND (%s OR coalesce(%1$s %3$s %4$s, %5$L)))', l.sql, no_best, sign, r.sql, against = 'b') END);
END $$;

CREATE FUNCTION condition(depth int, negated boolean) RETURNS part LANGUAGE plpgsql AS $$
DECLARE shape text := CASE depth WHEN 0 THEN '' ELSE pick(''::text, 'NOT', 'AND', 'OR') END; l part; r part;
BEGIN
  IF shape = '' THEN RETURN comparison(negated); END IF;
  l := condition(depth - 1, negated <> (shape = 'NOT'));
  IF shape = 'NOT' THEN RETURN ('NOT ' || l.rule, l.sql); END IF;
  r := condition(depth - 1, negated);
  RETURN (format('(%s %s %s)', l.rule, shape, r.rule),
          format('(%s %s %s)', l.sql, CASE WHEN (shape = 'AND') <> negated THEN 'AND' ELSE 'OR' END, r.sql));
END $$;

-- Its SQL takes the candidates' numbers in $1, and gives those that stay.
CREATE FUNCTION step(target text[], parenthesised boolean) RETURNS part LANGUAGE plpgsql AS $$
DECLARE
  given text := pick(NULL::text, NULL, 's', 'u', 'i', 'x');
  col text := coalesce(given, target[1]);
  argument text := coalesce('(' || given || ')', '');
  v text := value('c', col);
  test part := condition(2, false);
  ranking part := pick(
    ('longest' || argument, format('length(trim(%s::text)) DESC', v))::part,
    ('shortest' || argument, format('length(trim(%s::text))', v))::part,
    ('max' || argument, v || ' DESC')::part,
    ('min' || argument, v)::part,
    ('most_frequent' || argument,
     format('(SELECT count(*) FROM t o WHERE o.n = ANY ($1) AND %s IS NOT DISTINCT FROM %s) DESC', value('o', col), v))::part,
    ('most_frequent_nonblank' || argument,
     format('(SELECT count(*) FROM t o WHERE o.n = ANY ($1) AND %s = %s) DESC', value('o', col), v))::part,
    ('prefer(u, "bb", "a")', 'array_position(''{bb,a}'', c.u)')::part,
    ('most_complete', (SELECT format('num_nulls(%s)', string_agg(value('c', name), ', '))
                       FROM unnest(CASE WHEN parenthesised THEN target ELSE '{s,u,i,x}' END) name))::part);
BEGIN
  IF random() < 0.6 THEN
    RETURN (ranking.rule, format('SELECT n FROM (SELECT n, rank() OVER (ORDER BY %s NULLS LAST) FROM t c WHERE n = ANY ($1)) r
                                  WHERE rank = 1 ORDER BY n', ranking.sql));
  ELSIF test.rule NOT LIKE '%b.%' THEN
    RETURN (test.rule, format('SELECT n FROM t c WHERE n = ANY ($1) AND %s ORDER BY n', test.sql));
  END IF;
  RETURN (test.rule, format('WITH RECURSIVE walk (seen, best) AS (
      SELECT 0, NULL::int UNION ALL
      SELECT seen + 1, CASE WHEN %s THEN c.n ELSE best END FROM walk JOIN t c ON c.n = $1[seen + 1] LEFT JOIN t b ON b.n = best)
    SELECT best FROM walk WHERE seen = cardinality($1) AND best IS NOT NULL', test.sql));
END $$;

-- Draws rules for the group in t, and works out what they choose.
CREATE FUNCTION draw(OUT rules text, OUT chosen jsonb) LANGUAGE plpgsql AS $$
DECLARE target text[]; parenthesised boolean; with_missing boolean; steps part[]; s part; running int[];
        last_resort jsonb := '{"s": null, "u": null, "i": null, "x": null}'; won jsonb;
BEGIN
  rules := 'n: 1; s, u, i, x: c.n < 0;';
  chosen := '{}';
  FOR rule IN 1..4 LOOP
    target := ARRAY(SELECT name FROM unnest('{s,u,i,x}'::text[]) name ORDER BY random() LIMIT pick(1, 1, 2, 3));
    parenthesised := cardinality(target) > 1 OR random() < 0.2;
    with_missing := random() < 0.25;
    steps := ARRAY(SELECT step(target, parenthesised) FROM generate_series(1, pick(1, 1, 2, 3)));
    IF random() < 0.15 THEN steps := ('at_least_one', 'SELECT unnest($1)')::part || steps; END IF;
    rules := format(E'%s\n%s %s: %s;', rules,
                    format(CASE WHEN parenthesised THEN '(%s)' ELSE '%s' END, array_to_string(target, ', ')),
                    CASE WHEN with_missing THEN 'INCLUDING MISSING' END,
                    (SELECT string_agg(p.rule, ' THEN ') FROM unnest(steps) p));

    running := ARRAY(SELECT n FROM t WHERE with_missing OR steps[1].rule ~ '^(at_least_one|most_frequent)\M'
                     OR EXISTS (SELECT FROM unnest(target) name WHERE trim(to_jsonb(t) ->> name) <> '') ORDER BY n);
    FOREACH s IN ARRAY steps LOOP
      EXECUTE format('SELECT ARRAY(%s)', s.sql) INTO running USING running;
    END LOOP;
    won := (SELECT coalesce(jsonb_object_agg(name, to_jsonb(t) -> name), '{}') FROM t, unnest(target) name
            WHERE n = running[cardinality(running)]);
    IF steps[1].rule = 'at_least_one' THEN last_resort := last_resort || won; ELSE chosen := chosen || won; END IF;
  END LOOP;
  chosen := last_resort || chosen;
END $$;

CREATE FUNCTION trial(OUT rules text, OUT wanted text, OUT got text) LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM t;
  INSERT INTO t
  SELECT n, pick(NULL::text, '', ' ', 'a', ' a ', 'bb', 'cc', 'ééé'), pick(NULL::text, ' ', 'a', 'bb', 'B'),
         pick(NULL, -1, 1, 2, 10), pick(NULL, 1., 1.0, 1.5, 2.00, 10.)
  FROM generate_series(1, pick(1, 2, 3, 4, 6, 9, 25)) n;
  SELECT d.rules, d.chosen INTO rules, wanted FROM draw() d;
  SELECT to_jsonb(er.survive(t, rules ORDER BY n)) - 'n' INTO got FROM t;
END $$;

SELECT count(*) AS trials, count(DISTINCT (r).got) > 200 AS varied,
       min(r::text) FILTER (WHERE (r).got IS DISTINCT FROM (r).wanted) AS wrong
FROM (SELECT trial() AS r FROM generate_series(1, 400) OFFSET 0) s;

SET client_min_messages = warning;
DROP SCHEMA survive_property CASCADE;
