-- Every action under every setting of its flags, in er.guid_decision and er.reconcile.
CREATE SCHEMA toolbox_policy;
SET search_path = toolbox_policy;
\pset null ~

CREATE TABLE policy (action text, persist_guid boolean, manual_approval boolean, persist_manual_action boolean);

-- A setting is persist_guid, manual_approval and persist_manual_action; an outcome is persist and approval.
CREATE FUNCTION outcome(action text, settings text) RETURNS text LANGUAGE sql AS $$
  DELETE FROM policy;
  INSERT INTO policy SELECT m[1], m[2]::boolean, m[3]::boolean, m[4]::boolean
  FROM regexp_matches(settings, '(\w+)=(.)(.)(.)', 'g') m;
  SELECT translate(persist::int || '' || approval::int, '10', 'YN') FROM er.guid_decision(action, 'policy');
$$;

-- A change set of each action, as (member, old ID, cluster), and the IDs that its clusters keep if IDs persist.
CREATE TABLE change_sets (action, members, kept) AS VALUES
  ('new', '(1, NULL::int, 1), (2, NULL, 1)', '{NULL}'::bigint[]),
  ('add', '(1, 10, 1), (2, NULL, 1)', '{10}'),
  ('delete', '(1, 10, 1), (2, 10, NULL)', '{10}'),
  ('merge', '(1, 10, 1), (2, 20, 1), (3, 20, 1)', '{20}'),
  ('merge_and_add', '(1, 10, 1), (2, 20, 1), (3, NULL, 1)', '{10}'),
  ('split', '(1, 10, 1), (2, 10, 2), (3, 10, 2)', '{NULL,10}'),
  ('split_and_merge', '(1, 10, 1), (2, 10, 2), (3, 20, 2)', '{10,20}');

-- Whether both functions give the outcome.
CREATE FUNCTION holds(of text, settings text, expected text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF outcome(of, settings) <> expected THEN RETURN false; END IF;
  RETURN of IN ('create', 'rearrange') OR (
    SELECT bool_and(r.action = of AND needs_approval = (expected LIKE '_Y')) AND
           array_agg(kept_id ORDER BY cluster) = array_agg(CASE WHEN expected LIKE 'Y_' THEN kept[cluster] END ORDER BY cluster)
    FROM change_sets c, er.reconcile('VALUES ' || members, 'policy') r WHERE c.action = of);
END $$;

-- An action's own flags, with the other actions at their defaults.
SELECT count(*) AS cases, string_agg(action || '=' || setting, ' ')
                            FILTER (WHERE holds(action, action || '=' || setting, expected) IS NOT TRUE) AS wrong
FROM (VALUES --         YYY YYN YNY YNN NYY NYN NNY NNN
  ('new',             '{NN, NN, NN, NN, NN, NN, NN, NN}'::text[]),
  ('add',             '{YY, YY, YN, YN, YY, YY, YN, YN}'),
  ('delete',          '{YN, YN, YN, YN, YN, YN, YN, YN}'),
  ('merge',           '{YY, YY, YN, YN, NY, NY, NN, NN}'),
  ('merge_and_add',   '{YY, YY, YN, YN, NY, NY, NN, NN}'),
  ('split',           '{YY, YY, YN, YN, NY, NY, NN, NN}'),
  ('split_and_merge', '{YY, YY, YN, YN, NY, NY, NN, NN}'),
  ('create',          '{YY, NY, YN, NN, YY, NY, YN, NN}'),
  ('rearrange',       '{YY, NY, YN, NN, YY, NY, YN, NN}')) cases (action, outcomes),
  unnest('{YYY, YYN, YNY, YNN, NYY, NYN, NNY, NNN}'::text[], outcomes) c (setting, expected);

-- The two splits share "persist and approve". After that, approval on merge spreads to the actions that hold a merge.
WITH splits (split, split_and_merge, for_split, for_split_and_merge) AS (VALUES
    ('YY', 'YY', 'YY', 'YY'), ('YY', 'YN', 'YY', 'YY'), ('YY', 'NY', 'YY', 'YY'), ('YY', 'NN', 'YY', 'YY'),
    ('YN', 'YY', 'YY', 'YY'), ('YN', 'YN', 'YN', 'YN'), ('YN', 'NY', 'YN', 'NY'), ('YN', 'NN', 'YN', 'NN'),
    ('NY', 'YY', 'YY', 'YY'), ('NY', 'YN', 'NY', 'YN'), ('NY', 'NY', 'NY', 'NY'), ('NY', 'NN', 'NY', 'NN'),
    ('NN', 'YY', 'YY', 'YY'), ('NN', 'YN', 'NN', 'YN'), ('NN', 'NY', 'NN', 'NY'), ('NN', 'NN', 'NN', 'NN')),
  flags AS (SELECT unnest('{YY, YN, NY, NN}'::text[]) AS f)
SELECT count(*) AS cases, string_agg(action || ' under ' || settings, E'\n')
                            FILTER (WHERE holds(action, settings, expected) IS NOT TRUE) AS wrong
FROM splits, flags merge, flags merge_and_add,
  format('split=%sY split_and_merge=%sY merge=%sY merge_and_add=%sY', split, split_and_merge, merge.f, merge_and_add.f) settings,
  LATERAL (VALUES
    ('split', for_split),
    ('split_and_merge', CASE WHEN merge.f LIKE '_Y' THEN left(for_split_and_merge, 1) || 'Y' ELSE for_split_and_merge END),
    ('merge_and_add', CASE WHEN merge.f LIKE '_Y' THEN left(merge_and_add.f, 1) || 'Y' ELSE merge_and_add.f END),
    ('merge', merge.f), ('add', 'YN'), ('delete', 'YN')) cases (action, expected);

-- Without a policy, and for a cluster that did not change.
SELECT action, d.* FROM unnest('{new, add, delete, merge, merge_and_add, split, split_and_merge, create, rearrange, NULL}'::text[]) action,
  er.guid_decision(action) d;

\set SHOW_CONTEXT never
SELECT * FROM er.guid_decision('split and merge');
SELECT outcome('merge', 'marge=YYY');
SELECT outcome('merge', 'split=YYY split=NNN');
UPDATE policy SET manual_approval = NULL WHERE action = 'merge';
SELECT * FROM er.guid_decision('merge', 'policy');
ALTER TABLE policy ALTER persist_guid TYPE text;
SELECT * FROM er.guid_decision('merge', 'policy');
SELECT * FROM er.guid_decision('merge', 'change_sets');
SELECT * FROM er.guid_decision('merge', 0);

SET client_min_messages = warning;
DROP SCHEMA toolbox_policy CASCADE;
