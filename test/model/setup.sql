-- What the model test needs in the database, besides the extension.
CREATE EXTENSION IF NOT EXISTS er_extension;
SET jit = off;
DROP SCHEMA IF EXISTS d, m, feed, consumer CASCADE;

CREATE SCHEMA feed;
CREATE TABLE feed.party (name text, email text, phone text, tax int, seen int, boss text);
CREATE TABLE feed.address (city text);
CREATE TABLE feed.a (id text, name text, email text, phone text, tax text, seen int, boss text, version int, gone boolean,
                     updated date GENERATED ALWAYS AS (date '2020-01-01' + 4 * version) STORED);
CREATE TABLE feed.b (LIKE feed.a INCLUDING GENERATED);
CREATE TABLE feed.c (LIKE feed.a INCLUDING GENERATED);
CREATE TABLE feed.a_address (id text, owner text, city text);
CREATE TABLE feed.b_address (LIKE feed.a_address);
CREATE TABLE feed.c_address (LIKE feed.a_address);
CREATE TABLE feed.pairs (source_a text, key_a text, source_b text, key_b text, score int);
CREATE TABLE feed.deals (id text, owner text);
CALL er.create_entity('m', 'feed.party');
CALL er.add_dataset('m', 'address', 'feed.address');

CREATE FUNCTION feed.line_of(action text, records jsonb) RETURNS text LANGUAGE sql AS $$
  SELECT action || ' ' || string_agg(members, ' ' ORDER BY members)
  FROM (SELECT string_agg(source_name || source_key, '+' ORDER BY source_name, source_key) COLLATE "C" AS members
        FROM jsonb_to_recordset(records) member (source_name text, source_key text, cluster int) GROUP BY cluster) clusters
$$;

-- The clusters that matching has found, whether or not they wait for approval.
CREATE VIEW feed.clusters AS
SELECT coalesce(request_id || '/' || cluster, global_id::text), source_name, source_key
FROM m.xref LEFT JOIN (SELECT request_id, member.*
                       FROM m.requests, jsonb_to_recordset(records_after) member (source_name text, source_key text, cluster int)
                       WHERE status = 'pending') proposed USING (source_name, source_key);

CREATE VIEW feed.erased AS
SELECT source, kind || n AS key FROM m.er_entity, unnest('{a, b, c}'::text[]) source, unnest('{k, z}'::text[]) kind, generate_series(0, 99) n
WHERE er_internal.erased_key_hash(salt, source, kind || n) IN (TABLE m.er_erased_keys);

-- A consumer that learns what to fetch from changes_since alone.
CREATE SCHEMA consumer;
CREATE TABLE consumer.golden (LIKE m.golden);
CREATE TABLE consumer.xref (LIKE m.xref);
CREATE TABLE consumer.golden_address (LIKE m.golden_address);

CREATE PROCEDURE consumer.catch_up(since bigint) LANGUAGE plpgsql AS $$
DECLARE
  published text;
  ids bigint[];
  is_exact boolean;
BEGIN
  FOREACH published IN ARRAY ARRAY['golden', 'xref', 'golden_address'] LOOP
    ids := ARRAY(SELECT coalesce(global_id, 0) FROM m.changes_since(since) WHERE relation = published);
    EXECUTE format('DELETE FROM consumer.%I WHERE coalesce(global_id, 0) = ANY ($1)', published) USING ids;
    EXECUTE format('INSERT INTO consumer.%1$I SELECT * FROM m.%1$I WHERE coalesce(global_id, 0) = ANY ($1)', published)
    USING ids;
    EXECUTE format('SELECT NOT EXISTS ((TABLE m.%1$I EXCEPT ALL TABLE consumer.%1$I) UNION ALL
                                       (TABLE consumer.%1$I EXCEPT ALL TABLE m.%1$I))', published) INTO is_exact;
    ASSERT is_exact, format('the consumer''s copy of %s is not exact', published);
  END LOOP;
END $$;

-- Rows written so far to each of the entity's tables, but for the batch log.
CREATE VIEW consumer.writes AS
SELECT relname, n_tup_ins + n_tup_upd + n_tup_del AS rows_written FROM pg_stat_xact_user_tables
WHERE schemaname = 'm' AND relname NOT IN ('batches', 'batch_steps');
