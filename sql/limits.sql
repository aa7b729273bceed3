-- The limits of docs/reference.md: the most is taken, and one more is refused. Those of survivorship rules are in
-- survive_errors, of keys in hub_rejects, and of texts to measure in fuzzy_functions.
\i test/support/hub.sql
-- The outcome of a statement with %s, filled in with the limit and with one more.
CREATE FUNCTION try(statement text, most bigint) RETURNS TABLE (given bigint, outcome text) LANGUAGE plpgsql AS $$
BEGIN
  FOREACH given IN ARRAY ARRAY[most, most + 1] LOOP
    BEGIN
      EXECUTE format(statement, given);
      outcome := 'taken';
    EXCEPTION WHEN OTHERS THEN
      outcome := SQLSTATE || ' ' || regexp_replace(SQLERRM, 'x{10,}', 'x...');
    END;
    RETURN NEXT;
  END LOOP;
END $$;

CREATE FUNCTION list(item text, count integer, separator text DEFAULT ', ') RETURNS text LANGUAGE sql AS $$
  SELECT string_agg(format(item, n), separator ORDER BY n) FROM generate_series(1, count) n
$$;
CREATE TABLE a (id int, name text, updated date);
CALL er.create_entity('party', 'a');
CALL er.add_source('party', 'a', 'a', 'id', updated_column => 'updated');
\pset format unaligned
\pset tuples_only on

-- Names.
SELECT * FROM try($$CALL er.create_entity(repeat('x', %s), 'a')$$, 63);
SELECT * FROM try($$CALL er.add_column('party', repeat('x', %s), 'text')$$, 63);
SELECT * FROM try($$CALL er.add_source('party', repeat('x', %s), 'a', 'id')$$, 63);
SELECT * FROM try($$CALL er.add_match_rule('party', repeat('x', %s), 'name')$$, 63);
SELECT * FROM try($$CALL er.copy_ruleset('party', 'default', repeat('x', %s))$$, 63);
SELECT * FROM try($$CALL er.add_check('party', repeat('x', %s), 'true')$$, 63);
SELECT * FROM try($$CALL er.add_check('party', 'c', 'true', suite => repeat('x', %s))$$, 63);
SELECT * FROM try($$CALL er.add_reference('party', repeat('x', %s), 'id', 'party')$$, 53);
SELECT * FROM try($$CALL er.add_dataset('party', repeat('x', %s), 'a')$$, 40);
SELECT * FROM try($$CALL er.prepare('party', 'a', 'landing', prefix => repeat('x', %s - 40))$$, 63);  -- before that dataset's name

-- Expressions.
SELECT * FROM try($$CALL er.add_match_rule('party', 'r', rpad('name', %s))$$, 65536);
SELECT * FROM try($$CALL er.add_match_rule('party', 'r', 'name', condition => rpad('a.id < b.id', %s))$$, 65536);
SELECT * FROM try($$CALL er.add_source('party', 'b', 'a', 'id', mapping => rpad('name', %s - 7) || 'AS name')$$, 65536);
SELECT * FROM try($$CALL er.add_source('party', 'b', 'a', 'id', deleted_when => rpad('id < 0', %s))$$, 65536);
SELECT * FROM try($$CALL er.add_cleanser('party', 'c', 'name', rpad('upper(name)', %s))$$, 65536);
SELECT * FROM try($$CALL er.add_check('party', 'c', rpad('id > 0', %s))$$, 65536);
SELECT * FROM try($$CALL er.add_check('party', 'c', 'id > 0', applies_when => rpad('id > 0', %s))$$, 65536);

-- Other arguments, and the settings.
SELECT * FROM try($$CALL er.set_trust('party', 'a', 'name', 90, decay => '%s years')$$, 1000);
SELECT * FROM try($$CALL er.reapply('party', workers => %s)$$, 64);
SELECT * FROM try($$SET LOCAL er.threads = %s$$, 64);
SELECT * FROM try($$SET LOCAL er.batch_size = %s$$, 1000000);

-- Attributes. The widest entity runs.
SELECT list('c%s int', 800) AS columns \gset
CREATE TABLE wide800 (:columns);
CREATE TABLE wide801 (:columns, one_more int);
SELECT * FROM try($$CALL er.create_entity('wide', 'wide%s')$$, 800);
SELECT * FROM try($$CALL er.add_column('wide', 'c%s', 'int')$$, 800);
INSERT INTO wide800 SELECT * FROM jsonb_populate_record(NULL::wide800, ('{' || list('"c%s": 7', 800) || '}')::jsonb);
CALL er.add_source('wide', 'a', 'wide800', 'c1');
CALL er.run('wide');
SELECT global_id, c800, (SELECT count(*) FROM wide.lineage) FROM wide.golden;

-- A fuzzy rule.
SELECT * FROM try($$CALL er.add_fuzzy_rule('wide', 'f', list('c%%s: exact', %s))$$, 32);
SELECT * FROM try($$CALL er.add_fuzzy_rule('wide', 'f', 'c1: exact', block => list('c%%s', %s))$$, 32);
SELECT * FROM try($$CALL er.add_fuzzy_rule('wide', 'f', 'c1: exact', block => list('c%%s', %s, '; '))$$, 24);
SELECT * FROM try($$CALL er.add_fuzzy_rule('wide', 'f', 'c1: exact', max_block => %s)$$, 100000);

-- Sources. To be quick, all but the last are put in by hand.
CALL er.create_entity('many', 'a');
INSERT INTO many.er_sources SELECT 's' || n, NULL, n, true, false FROM generate_series(1, 999) n;
SELECT * FROM try($$CALL er.add_source('many', 's%s', 'a', 'id')$$, 1000);
CALL clean_up();
