-- Rows that name a missing record or request, and models that differ from their digest, are reported and mended.
\i test/support/hub.sql
\pset tuples_only on
\pset format unaligned
CREATE TABLE people AS SELECT n AS id, 'name ' || md5(n::text) AS name, 'e' || n AS email FROM generate_series(1, 200) n;
CREATE TABLE pairs AS SELECT 's' AS source_a, a AS key_a, 's' AS source_b, b AS key_b, score
FROM (VALUES (1, 2, 0.95), (3, 4, 0.6)) pair (a, b, score);
CALL er.create_entity('party', 'people', exclude => 'id');
CALL er.add_source('party', 's', 'people', 'id');
CALL er.add_match_rule('party', 'email', 'email');
CALL er.add_match_pairs('party', 'outside', 'pairs', merge_at => 0.9, review_at => 0.5);
CALL er.add_fuzzy_rule('party', 'alike', 'name: exact');
CALL er.run('party');
CALL er.create_group('party', ARRAY[('s', '5'), ('s', '6')]);
UPDATE party.guid_policy SET manual_approval = true WHERE action = 'merge';
UPDATE people SET email = 'e7' WHERE id = 8;
CALL er.run('party');
SET er.force_path = gathered;

-- What er.verify says of an edit, how the statement then fails, and what is left after a rebuild. All is then undone.
CREATE FUNCTION after_edit(edit text, statement text, OUT problems text, OUT error text, OUT left_over bigint) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE edit;
  problems := (SELECT string_agg(DISTINCT format('%s (%s)', problem, relation), ', ') FROM er.verify('party'));
  BEGIN
    EXECUTE statement;
  EXCEPTION WHEN data_corrupted THEN
    error := SQLERRM;
  END;
  CALL er.run('party', rebuild => true);
  left_over := (SELECT count(*) FROM er.verify('party'));
  RAISE division_by_zero;
EXCEPTION WHEN division_by_zero THEN
END $$;
CREATE FUNCTION touch(id integer) RETURNS text LANGUAGE sql
RETURN format($$UPDATE people SET name = 'other' WHERE id = %s; CALL er.run('party')$$, id);

SELECT * FROM after_edit('UPDATE party.er_decision_members SET record_no = 9999 WHERE record_no = (SELECT er_no FROM party.er_records WHERE source_key = ''6'')', touch(5));
SELECT * FROM after_edit('UPDATE party.er_pairs SET record_b = 9999 WHERE score > 0.9', $$CALL er.create_group('party', ARRAY[('s', '1'), ('s', '2')])$$);
SELECT * FROM after_edit('UPDATE party.er_reviews SET record_b = 9999', touch(3));
SELECT * FROM after_edit('UPDATE party.er_reviews SET record_b = 9999', $$CALL er.review('party', 1, true)$$);
SELECT * FROM after_edit('DELETE FROM party.er_request_members', $$CALL er.approve('party', 1)$$);
SELECT * FROM after_edit('UPDATE party.er_models SET content = set_byte(content, 10, get_byte(content, 10) # 1)', touch(9));

RESET er.force_path;
CALL clean_up();
