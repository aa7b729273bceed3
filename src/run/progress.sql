-- A batch holds an advisory lock of this kind on its entity's marker table, and shows its step as its application's name.
CREATE VIEW er_internal.lock_holders AS
SELECT lock.classid AS marker, activity.pid, activity.usename, activity.xact_start,
       regexp_match(activity.application_name, '^er (\d+) (\d+) (.*)') AS progress
FROM pg_locks lock LEFT JOIN pg_stat_activity activity ON activity.pid = lock.pid
WHERE lock.locktype = 'advisory' AND lock.objsubid = 17746 AND lock.granted
  AND lock.database = (SELECT oid FROM pg_database WHERE datname = current_database());
GRANT SELECT ON er_internal.lock_holders TO PUBLIC;

CREATE FUNCTION er_internal.describe_lock_holder(marker oid) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT 'process ' || pid || coalesce(' of user "' || usename || '"', '') || coalesce(', at step "' || progress[3] || '"', '')
  FROM er_internal.lock_holders holder WHERE holder.marker = $1
$$;

CREATE VIEW er.progress AS
SELECT nspname::text COLLATE "default" AS entity, pid, usename AS run_by, xact_start AS started_at, progress[3] AS step,
       progress[2]::bigint AS count
FROM er_internal.lock_holders JOIN pg_class ON pg_class.oid = marker JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE progress[1] = relnamespace::text AND has_schema_privilege(relnamespace, 'USAGE');
COMMENT ON VIEW er.progress IS 'the batches that are running, each with its step and the rows that it has counted there';
GRANT SELECT ON er.progress TO PUBLIC;
