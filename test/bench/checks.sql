-- Counts of the differences between our results and a peer's. Arguments are tables or queries in parentheses.

CREATE FUNCTION bench.row_differences(ours text, theirs text, OUT differences bigint) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('SELECT count(*) FROM ((SELECT * FROM %1$s a EXCEPT ALL SELECT * FROM %2$s b)
                              UNION ALL (SELECT * FROM %2$s b EXCEPT ALL SELECT * FROM %1$s a)) d', ours, theirs)
  INTO differences;
END $$;

-- All three have a column `cluster`. Two values that a rule ranks alike are a tie, which either side may break.
CREATE FUNCTION bench.golden_differences(ours text, theirs text, members text, OUT differences bigint)
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format($q$
    SELECT count(*) FROM (
      SELECT FROM %s a FULL JOIN %s b USING (cluster) LEFT JOIN %s m USING (cluster)
      WHERE (a.first_name, a.last_name, a.dob, a.tax_id, a.email, a.phone, a.street, a.city, a.zip, a.updated_at)
        IS DISTINCT FROM
            (b.first_name, b.last_name, b.dob, b.tax_id, b.email, b.phone, b.street, b.city, b.zip, b.updated_at)
      GROUP BY cluster
      HAVING bool_or((length(a.first_name), a.updated_at) IS DISTINCT FROM (length(b.first_name), b.updated_at))
        OR bool_or(m.first_name = a.first_name) IS DISTINCT FROM bool_or(m.first_name = b.first_name)
        OR count(*) FILTER (WHERE m.last_name = a.last_name) <> count(*) FILTER (WHERE m.last_name = b.last_name)
        OR count(*) FILTER (WHERE m.dob = a.dob) <> count(*) FILTER (WHERE m.dob = b.dob)
        OR count(*) FILTER (WHERE m.tax_id = a.tax_id) <> count(*) FILTER (WHERE m.tax_id = b.tax_id)
        OR max(m.updated_at) FILTER (WHERE m.email = a.email) IS DISTINCT FROM
           max(m.updated_at) FILTER (WHERE m.email = b.email)
        OR max(m.updated_at) FILTER (WHERE m.phone = a.phone) IS DISTINCT FROM
           max(m.updated_at) FILTER (WHERE m.phone = b.phone)
        OR max(m.updated_at) FILTER (WHERE (m.street, m.city, m.zip) IS NOT DISTINCT FROM (a.street, a.city, a.zip))
           IS DISTINCT FROM
           max(m.updated_at) FILTER (WHERE (m.street, m.city, m.zip) IS NOT DISTINCT FROM (b.street, b.city, b.zip))) d
    $q$, ours, theirs, members)
  INTO differences;
END $$;

-- The entity `party` against plain_sql.sql. Each side's clusters are named by their least record.
CREATE FUNCTION bench.hub_differences() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
  CREATE TEMP TABLE our_members ON COMMIT DROP AS
  SELECT source_key::text COLLATE "C" AS id, global_id, min(source_key COLLATE "C") OVER (PARTITION BY global_id) AS cluster
  FROM party.xref;
  CREATE TEMP TABLE their_members ON COMMIT DROP AS
  SELECT r.*, global_id, min(id COLLATE "C") OVER (PARTITION BY global_id) AS cluster
  FROM plain.records r JOIN plain.xref USING (rid);
  ANALYZE our_members, their_members;
  RETURN bench.row_differences('(SELECT id, cluster FROM our_members)', '(SELECT id, cluster FROM their_members)')
       + bench.golden_differences('(party.golden LEFT JOIN (SELECT DISTINCT global_id, cluster FROM our_members) c USING (global_id))',
                                  '(plain.golden JOIN (SELECT DISTINCT global_id, cluster FROM their_members) c USING (global_id))',
                                  'their_members');
END $$;

-- Pairwise F1 of the entity's clusters against the workload's persons.
CREATE FUNCTION bench.f1(entity text, OUT f1 float8) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format($q$
    SELECT 2 * sum(pairs) FILTER (WHERE sides = 0) / sum(pairs) FILTER (WHERE sides > 0)
    FROM (SELECT grouping(global_id, person) AS sides, count(*) * (count(*) - 1) / 2 AS pairs
          FROM %I.xref JOIN w.day1 ON id = source_key
          GROUP BY GROUPING SETS ((global_id, person), (global_id), (person))) p$q$, entity)
  INTO f1;
END $$;
