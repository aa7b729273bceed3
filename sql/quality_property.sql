-- After any series of runs and reapplies, the records let in and their references equal those of a first load, and a
-- second run changes nothing. Rows fail only through references here, so no last good version can differ.
CREATE SCHEMA quality_property;
SET search_path = quality_property;
SET client_min_messages = warning;
CREATE TABLE people (id int, boss int, friend int, name int);
CREATE TABLE ties (person int, other int);
CREATE FUNCTION pick(round int, salt int, below int) RETURNS int IMMUTABLE
RETURN ('x' || left(md5(round || ' ' || salt), 7))::bit(28)::int % below;

-- Each person's row and ties are fixed. Who is in the source changes, and so do the names that merge them.
CREATE PROCEDURE land(round int) LANGUAGE sql AS $$
  TRUNCATE people, ties;
  INSERT INTO people
  SELECT id, CASE WHEN pick(id, 1, 3) = 0 THEN pick(id, 2, 40) END, pick(id, 3, 45), pick(id, 4 + round / 4, 30)
  FROM generate_series(0, 39) id WHERE pick(round, id, 12) > 0;
  INSERT INTO ties SELECT id, pick(id, 5, 40) FROM people WHERE pick(id, 6, 2) = 0;
$$;

CREATE PROCEDURE configure(entity text) LANGUAGE plpgsql AS $$
BEGIN
  CALL er.create_entity(entity, 'people', exclude => 'id');
  CALL er.add_dataset(entity, 'ties', 'ties', exclude => 'person');
  CALL er.add_source(entity, 's', 'people', key => 'id');
  CALL er.add_source(entity, 's', 'ties', key => 'person, other', dataset => 'ties', parent_key => 'person');
  CALL er.add_match_rule(entity, 'name', 'name');
  CALL er.add_reference(entity, 'boss', 'boss', entity);
  CALL er.add_reference(entity, 'friend', 'friend', entity, on_error => 'warn');
  CALL er.add_reference(entity, 'tie', 'other', entity, dataset => 'ties', on_error => 'parent');
END $$;

-- IDs are named by their least key.
CREATE FUNCTION content(entity text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY EXECUTE format($query$
    WITH names AS (SELECT global_id, min(source_key) AS name FROM %1$I.xref GROUP BY 1)
    SELECT ('record', source_key, name)::text FROM %1$I.xref JOIN names USING (global_id)
    UNION ALL SELECT ('reject', dataset, source_key, rule, root_key)::text FROM %1$I.rejects
    UNION ALL SELECT ('warning', source_key, rule)::text FROM %1$I.violations
    UNION ALL SELECT ('golden', n.name, (SELECT name FROM names WHERE global_id = boss_global_id),
                      (SELECT name FROM names WHERE global_id = friend_global_id))::text FROM %1$I.golden JOIN names n USING (global_id)
    UNION ALL SELECT ('tie', n.name, (SELECT name FROM names WHERE global_id = tie_global_id))::text
              FROM %1$I.golden_ties JOIN names n USING (global_id) $query$, entity);
END $$;

CREATE FUNCTION play(rounds int) RETURNS TABLE (round int, problem text) LANGUAGE plpgsql AS $$
BEGIN
  FOR i IN 1..rounds LOOP
    round := i;
    CALL land(i);
    IF i % 5 = 0 THEN
      CALL er.run('nightly', validate => false);
    ELSIF i % 7 = 0 THEN
      CALL er.run('nightly');
      CALL er.rollback('nightly');
    END IF;
    IF i % 10 < 2 THEN
      CALL er.reapply('nightly', block_size => 9);
    END IF;
    CALL er.run('nightly');
    CALL er.run('fresh');
    RETURN QUERY SELECT i, 'only nightly: ' || line FROM (SELECT content('nightly') EXCEPT ALL SELECT content('fresh')) lines (line);
    RETURN QUERY SELECT i, 'only fresh: ' || line FROM (SELECT content('fresh') EXCEPT ALL SELECT content('nightly')) lines (line);
    RETURN QUERY SELECT i, v.problem FROM er.verify('nightly') v;
    CALL er.rollback('fresh', 0);
    CALL er.run('nightly');
    RETURN QUERY SELECT i, 'a second run changed something' FROM (TABLE nightly.batches ORDER BY batch_id DESC LIMIT 1) last WHERE changed;
  END LOOP;
END $$;

CALL configure('nightly');
CALL configure('fresh');
SELECT * FROM play(24);
SELECT count(*) > 50 AS records_came_and_went FROM nightly.changes WHERE relation = 'xref' AND change = 'delete';

DROP SCHEMA quality_property CASCADE;
CALL er.drop_entity('nightly');
CALL er.drop_entity('fresh');
