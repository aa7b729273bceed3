-- er.reconcile: change sets, and which cluster keeps which ID. The policy has a test of its own.
CREATE SCHEMA toolbox_reconcile;
SET search_path = toolbox_reconcile;
\pset null ~

CREATE TABLE members (member bigint, old_id bigint, cluster bigint);
INSERT INTO members VALUES
  (1, 10, 1), (2, 10, 1),                                             -- unchanged
  (3, NULL, 2), (4, NULL, 2),                                         -- new
  (5, 20, 3), (6, 20, NULL), (7, NULL, 3),                            -- a gain outranks a loss
  (8, 30, NULL), (9, 30, NULL),                                       -- the ID dies
  (10, 40, 4), (11, 41, 4), (12, 41, 4), (13, NULL, 4),               -- the most shared members win
  (14, 0, 5), (15, -7, 5), (16, 0, NULL),                             -- then the lowest ID
  (17, 60, 7), (18, 60, 6),                                           -- then the cluster with the least member
  (19, 70, 8), (20, 70, 8), (21, 71, 8), (22, 70, 9), (23, 70, 10), (24, 71, 10),  -- each ID and cluster once
  (25, NULL, NULL);                                                   -- came and went
SELECT * FROM er.reconcile('TABLE members') ORDER BY change_set, cluster;
SELECT count(*) FROM er.reconcile('SELECT * FROM members WHERE false');

-- Random regroupings against the same decision in plain SQL, whatever the order, spacing and memory.
CREATE TABLE random AS
SELECT i::bigint AS member, nullif(i / 9 * 9 + abs(hashint4(i)) % 4, i / 9 * 9)::bigint AS old_id,
       nullif(i / 3 * 3 + abs(hashint4(-i)) % 3, i)::bigint AS cluster
FROM generate_series(1, 3000) i;
CREATE TABLE kept (cluster bigint PRIMARY KEY, kept_id bigint UNIQUE);
INSERT INTO kept SELECT cluster, old_id FROM (SELECT *, min(member) OVER (PARTITION BY cluster) AS least FROM random) m
WHERE num_nonnulls(cluster, old_id) = 2 GROUP BY cluster, old_id, least ORDER BY count(*) DESC, old_id, least
ON CONFLICT DO NOTHING;
CREATE TABLE expected AS
WITH tied AS (
  SELECT random.*, min(member) OVER (PARTITION BY component) AS change_set
  FROM random JOIN er.components('SELECT -old_id, cluster FROM random') ON node = coalesce(-old_id, cluster)),
sets AS (
  SELECT change_set, count(DISTINCT old_id) AS ids, count(DISTINCT cluster) AS clusters, min(old_id) AS id,
         bool_or(old_id IS NULL) AS gained, bool_or(cluster IS NULL) AS lost FROM tied GROUP BY 1)
SELECT DISTINCT cluster, CASE WHEN clusters = 0 THEN id ELSE kept_id END AS kept_id,
  CASE WHEN ids = 0 THEN 'new' WHEN ids = 1 AND clusters > 1 THEN 'split' WHEN clusters > 1 THEN 'split_and_merge'
       WHEN ids > 1 AND gained THEN 'merge_and_add' WHEN ids > 1 THEN 'merge' WHEN gained THEN 'add'
       WHEN lost THEN 'delete' END AS action, change_set
FROM tied JOIN sets USING (change_set) LEFT JOIN kept USING (cluster) WHERE cluster IS NOT NULL OR clusters = 0;
SELECT count(DISTINCT action) AS actions_covered FROM expected;
CREATE VIEW checks AS
SELECT step, ARRAY(SELECT (cluster, kept_id, action, change_set) FROM expected ORDER BY 1) = ARRAY(
  SELECT (cluster / step, kept_id / step, action, change_set / step) FROM er.reconcile(format(
    'SELECT member * %s, old_id * %1$s, cluster * %1$s FROM random ORDER BY hashint8(member)', step)) ORDER BY 1) AS agrees
FROM unnest(ARRAY[1, 1000000000000007]) step;
TABLE checks;
SET er.work_mem = '64kB';
SET er.batch_size = 1;
TABLE checks;

SELECT * FROM er.reconcile('VALUES (1, 10, 1), (1, 20, 2)');
SELECT * FROM er.reconcile('VALUES (NULL::int, 10, 1)');
SELECT * FROM er.reconcile('SELECT member, cluster FROM members');
SELECT * FROM er.reconcile('SELECT member, old_id, clustr FROM members');

SET client_min_messages = warning;
DROP SCHEMA toolbox_reconcile CASCADE;
