-- The rule language. Each case states its result, and a query lists the cases that differ.
CREATE SCHEMA survive_rules;
SET search_path = survive_rules;

-- DataStage's worked example
CREATE TABLE matched (set_id int, "Given Name" text, "Middle Initial" text, "Family Name" text, suffix text);
INSERT INTO matched VALUES (9, 'JON', '', 'SMITH', 'JR'), (9, 'J', '', 'SMITHE', ''), (9, 'JOHN', 'E', 'SMITH', '');
CALL er.survive_table('matched', 'best', 'set_id',
                      '"Given Name", "Middle Initial", Suffix: LONGEST; "Family Name": Frequency');
TABLE best;

CREATE TABLE t (n int, v text, w text, kind text, amount int, day date);
INSERT INTO t VALUES
  (1, 'bb',     NULL, 'home',   10,   '2020-03-01'),
  (2, '  a   ', 'x',  'mobile', 30,   '2020-05-01'),
  (3, 'bb',     'y',  NULL,     20,   NULL),
  (4, 'ccc',    ' ',  'mobile', NULL, '2020-01-01'),
  (5, 'd',      NULL, 'home',   10,   '2020-02-01'),
  (6, ' ',      'z',  'work',   5,    '2020-06-01'),
  (7, NULL,     NULL, 'fax',    7,    '2020-07-01'),
  (8, '',       NULL, NULL,     NULL, NULL);
CREATE FUNCTION survived(rules text) RETURNS t RETURN (SELECT er.survive(t, rules ORDER BY n) FROM t);

-- Each of DataStage's techniques, by name and pasted as a condition
SELECT technique, quote_nullable((survived('v: ' || technique)).v) AS by_name,
       quote_nullable((survived('v: ' || pattern)).v) AS pasted
FROM (VALUES ('shortest', 'SIZEOF(TRIM(c."v"))<= SIZEOF(TRIM(b."v"))'),
             ('longest', 'SIZEOF(TRIM(c."v"))>= SIZEOF(TRIM(b."v"))'),
             ('most_frequent', 'FREQUENCY'),
             ('most_frequent_nonblank', 'c.v <> "" THEN FREQUENCY'),
             ('equals("bb")', 'c."v" = "bb"'),
             ('not_equals("d")', 'c."v" <> "d"'),
             ('greater_than("d")', 'c."v" >= "d"'),
             ('less_than("bb")', 'c."v" <= "bb"'),
             ('at_least_one', '1')) cases (technique, pattern);

SELECT count(*) AS cases, string_agg(rules, E'\n') FILTER (WHERE (survived(rules)).v IS DISTINCT FROM v) AS wrong
FROM (VALUES
  ('', 'bb'),
  ('-- only a comment', 'bb'),
  (';; v: longest -- and a comment; v: shortest', 'ccc'),
  ('*: longest', 'ccc'),
  ('*: longest; v: equals("none")', NULL),
  ('v: shortest; *: longest', 'd'),
  -- which records start
  ('v: latest(day)', '  a   '),
  ('v INCLUDING MISSING: latest(day)', NULL),
  ('v including missing: c.kind = "work"', ' '),
  ('v INCLUDING MISSING: shortest', 'd'),
  ('v INCLUDING MISSING: min THEN most_frequent_nonblank', '  a   '),
  ('v INCLUDING MISSING: most_frequent_nonblank', 'bb'),
  ('v INCLUDING MISSING: c.n > 5 THEN longest', ''),
  ('v: most_frequent THEN min(n)', ' '),
  -- a technique on another column, where a missing value ranks worst
  ('v: earliest(day)', 'ccc'),
  ('v: max(amount)', '  a   '),
  ('v: min(amount)', 'd'),
  ('v: min(amount) THEN longest', 'bb'),
  ('v: shortest(w)', 'bb'),
  ('v: longest(kind)', 'ccc'),
  ('v: most_frequent_nonblank(amount)', 'd'),
  ('v: equals(amount, 30)', '  a   '),
  ('v: greater_than(amount, 20)', 'bb'),
  ('v: less_than("day", ''2020-01-01'')', 'ccc'),
  ('v: prefer(kind, "pager", "mobile", "home")', 'ccc'),
  ('v: prefer(kind, ''mobile'') THEN latest(day)', '  a   '),
  ('v: prefer(kind, ''pager'')', 'd'),
  ('v: prefer(amount, -1, 30)', '  a   '),
  ('v: prefer(''ccc'', ''bb'')', 'ccc'),
  ('v: most_complete', '  a   '),
  -- several rules
  ('v: longest; v: shortest', 'd'),
  ('v: longest; v: c.kind = "fax"', 'ccc'),
  ('v: longest; v: c.kind = "home" THEN c.n = 2 THEN shortest', 'ccc'),
  ('v: longest; v: at_least_one', 'ccc'),
  ('v: 1; v: longest', 'ccc'),
  ('v: at_least_one THEN max(amount); v: equals("none")', '  a   '),
  -- conditions
  ('v: SIZEOF(TRIM(b.v)) = 0 AND SIZEOF(TRIM(c.v)) >= 0', 'bb'),
  ('v: SIZEOF(c.v) > SIZEOF(b.v)', '  a   '),
  ('v: TRIM(c.v) = ''a''', '  a   '),
  ('v: SIZEOF(c.w) = 0 AND c.n < 5', 'ccc'),
  ('v: SIZEOF(c.day) = 10 AND c.n < 4', '  a   '),
  ('v: c.kind = ""', 'bb'),
  ('v: c.amount = ""', 'ccc'),
  ('v: c.w = c.kind', NULL),
  ('v INCLUDING MISSING: c.w = c.kind', ''),
  ('v: c.amount != 10', 'ccc'),
  ('v: c.amount > 10', 'bb'),
  ('v: NOT c.amount <= 10', 'bb'),
  ('v: NOT (c.amount = 10 OR c.kind = "mobile")', 'bb'),
  ('v: c.n = 4 OR c.n = 1 AND c.n = 2', 'ccc'),
  ('v: 1 + c.n * 2 = 9', 'ccc'),
  ('v: (1 + c.n) * 2 = 6', '  a   '),
  ('v: 10 - c.n - 2 = 4', 'ccc'),
  ('v: -c.n > -3', '  a   '),
  ('v: c.amount / 7 = 4', '  a   '),
  ('v: c.amount * 1.5 = 45 AND c.amount > 29.5', '  a   '),
  ('v: c.amount * 1000000000 > 25000000000', '  a   '),
  ('v: c.n <> 1 AND 6 / (c.n - 1) = 2', 'ccc'),
  ('v: c.day + 1 = "2020-01-02"', 'ccc'),
  ('v: c.day - ''2020-01-01'' > 100', '  a   '),
  -- walks
  ('v: c.amount > b.amount', '  a   '),
  ('v: c.amount < b.amount', 'bb'),
  ('v: b.amount >= c.amount', 'd'),
  ('v: c.amount - b.amount > 20', 'bb'),
  ('v: c.day > b.day + ''2 months''', 'bb'),
  ('v: c.kind = b.kind', 'd'),
  ('v: c.n = 4 AND c.amount > b.amount', NULL),
  ('v: c.n >= 4 AND (c.n = 4 OR c.amount < b.amount)', 'd'),
  ('v: c.n > 2 AND NOT c.kind <> b.kind', 'bb')
) cases (rules, v);

-- A parenthesised target comes from one record, missing values and all.
SELECT count(*) AS cases, string_agg(rules, E'\n') FILTER (WHERE (r.v, r.w) IS DISTINCT FROM (cases.v, cases.w)) AS wrong
FROM (VALUES
  ('(v, w): longest', 'ccc', ' '),
  ('(w, v): longest', ' ', 'z'),
  ('(v, w): latest(day)', ' ', 'z'),
  ('(v, w) INCLUDING MISSING: latest(day)', NULL, NULL),
  ('(v, w): most_complete', 'bb', 'y'),
  ('(v, w): earliest(day); w: min', 'ccc', 'x'),
  ('v, w: earliest(day)', 'ccc', 'x'),
  ('(v, w): c.n = 9', NULL, NULL),
  ('(*): min(n)', 'bb', NULL),
  ('n: max; (*): longest', 'ccc', ' '),
  ('v: longest; (*): min(n)', 'ccc', NULL)
) cases (rules, v, w), survived(rules) r;

-- The aggregate: no rows, NULL rows, rows of no named type, rules by group, and windows
SELECT er.survive(t, '') IS NULL AS no_rows FROM t WHERE false;
SELECT er.survive(CASE WHEN n = 2 THEN t END, '') = survived('(*): c.n = 2') AS null_rows FROM t;
SELECT er.survive(s, 'v: longest; n: min') FROM (SELECT n, v FROM t) s;
SELECT n % 2 AS odd, (er.survive(t, CASE n % 2 WHEN 0 THEN 'n: min' ELSE 'n: max' END)).n FROM t GROUP BY 1 ORDER BY 1;
SELECT count(*) FILTER (WHERE (r).n = g) AS own_rules
FROM (SELECT g, er.survive(ROW(n, v, w, kind, amount, day)::t, format('n: c.n + %s = 2 * %1$s', g)) AS r
      FROM (SELECT n * 40 + i AS n, v, w, kind, amount, day FROM t, generate_series(-40, 0) i) s,
           generate_series(1, 200) g GROUP BY g) s;
SELECT n, (er.survive(t, 'v: longest') OVER (ORDER BY n ROWS 1 PRECEDING)).v FROM t;

-- Many hashed groups: beside other aggregates, in grouping sets, read again, and spilled
CREATE TABLE many AS SELECT i, i % 9001 AS g, i % 7 AS h FROM generate_series(1, 30000) i;
ANALYZE many;
SET enable_sort = off;
CREATE VIEW hashed AS
SELECT start, (SELECT bool_and((r).i IS NOT DISTINCT FROM top) FROM (
  SELECT max(i) FILTER (WHERE i > start) AS top, er.survive(many, 'i: max') FILTER (WHERE i > start) AS r, avg(i)
  FROM many GROUP BY GROUPING SETS (g, h) HAVING avg(i) > 0) s) AS by_sets,
  (SELECT bool_and((r).i = top) FROM (
    SELECT max(i) AS top, er.survive(many, 'i: max') AS r FROM many WHERE i > start GROUP BY g) s) AS by_one
FROM unnest(ARRAY[0, 25000]) start;
TABLE hashed;
SET work_mem = '256kB';
TABLE hashed;
RESET work_mem;
RESET enable_sort;

-- One large group, which a quadratic step would never finish
SELECT er.survive(s, 'a, b: most_frequent; c: SIZEOF(c.c) > SIZEOF(b.c) THEN c.i = 1; i: c.i > b.i' ORDER BY i)
       = ROW(200000, '7'::text, 7::numeric, repeat('é', 500000)) AS large_group
FROM (SELECT i, j::text AS a, j::numeric AS b, CASE i WHEN 1 THEN repeat('é', 500000) ELSE 'x' END AS c
      FROM generate_series(1, 200000) i, LATERAL (SELECT CASE i WHEN 8 THEN 7 ELSE i END AS j) j) s;

SET client_min_messages = warning;
DROP SCHEMA survive_rules CASCADE;
