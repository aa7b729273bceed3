-- Bad rules: each error has a SQLSTATE, the position, the cause and a hint.
CREATE SCHEMA survive_errors;
SET search_path = survive_errors;
CREATE TABLE t (name text, "Größe" int, day date, c_text text COLLATE "C", posix_text text COLLATE "POSIX");
INSERT INTO t VALUES ('a', 0, '2020-01-01');

CREATE FUNCTION error_of(rules text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE hint text;
BEGIN
  PERFORM er.survive(t, rules) FROM t;
  RETURN 'accepted';
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
  RETURN format(E'%s %s\n  %s', SQLSTATE, SQLERRM, hint);
END $$;

\pset format unaligned
\pset tuples_only on
SELECT error_of(rules) FROM unnest(ARRAY[
  'name longest',
  E'name: longest;\n"Größe": max min',
  'nmae: longest',
  'größe: max',
  'name: lognest',
  'name: latest(updated)',
  'name: c.dai > b.day',
  'name: equals',
  'name: most_trusted',
  'name: c.day > "soon"',
  'name: prefer("Größe", 1, "two")',
  'name: c.day > c."Größe"',
  'name: c.name * 2 > 1',
  'name: c.c_text < c.posix_text',
  'name: 1 / c."Größe" > 1',
  NULL]) rules;

-- At each limit, and past it
SELECT error_of(rpad('name: longest', size)) FROM unnest(ARRAY[100000, 100001]) size;
SELECT error_of('name: ' || repeat('(', depth) || '1 = 1' || repeat(')', depth)) FROM unnest(ARRAY[100, 101]) depth;
SELECT error_of(repeat('*: max;', rules)) FROM unnest(ARRAY[4000, 4001]) rules;

SELECT er.survive(name, '') FROM t;
SELECT er.survive(s, 'name: longest') FROM (SELECT name, name FROM t) s;
SELECT er.survive(t, rules) FROM t, unnest(ARRAY['name: max', 'name: min']) rules;
SELECT er.survive(r, '') FROM (VALUES (ROW(1)), (ROW('a'::text))) s (r);

SET client_min_messages = warning;
DROP SCHEMA survive_errors CASCADE;
