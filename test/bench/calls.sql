-- Every public call and view, on the entity `shaped` and the tables of shapes.sql, in an order in which each finds what it needs.
-- Batch 1 is the first load, 2 the second day, 3 a run without a change, and 4 the rollback of the second day.
CREATE TABLE bench.calls (position serial, name text, statement text, argument text, before text, shapes text);

-- {} in the statement stands for what the query `argument` gives. That and `before` are not timed. `shapes` is a pattern.
CREATE PROCEDURE bench.call(name text, statement text, argument text = NULL, before text = NULL, shapes text = '')
LANGUAGE sql AS $$ INSERT INTO bench.calls VALUES (DEFAULT, name, statement, argument, before, shapes) $$;

-- Reads every column of every row. By default the name is that of a table or view of the entity.
CREATE PROCEDURE bench.read(name text, rows text = NULL, argument text = NULL, before text = NULL, shapes text = '')
LANGUAGE sql AS $$
  CALL bench.call(name, format('SELECT count(t.*) FROM (SELECT * FROM %s) t', coalesce(rows, 'shaped.' || name)), argument, before, shapes)
$$;

-- Calls the procedure that the name begins with.
CREATE PROCEDURE bench.on_entity(name text, arguments text = NULL, argument text = NULL, before text = NULL, shapes text = '')
LANGUAGE sql AS $$
  CALL bench.call(name, format('CALL %s(%s)', substring(name, '^[\w.]+'), concat_ws(', ', '''shaped''', arguments)), argument, before, shapes)
$$;

CREATE FUNCTION bench.set_up_call(at integer) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  it bench.calls := (SELECT c FROM bench.calls c WHERE position = at);
  argument text;
BEGIN
  EXECUTE coalesce(it.before, '');
  EXECUTE coalesce(it.argument, 'SELECT 0') INTO argument;
  ASSERT argument IS NOT NULL, 'no argument comes of ' || it.argument;
  RETURN replace(it.statement, '{}', argument);
END $$;

-- The public names that no call has. The job itself times er.rollback, and one child dataset stands for both.
CREATE FUNCTION bench.untimed() RETURNS SETOF text LANGUAGE sql AS $$
  SELECT DISTINCT format('%s.%s', schema, name)
  FROM (SELECT pronamespace::regnamespace::text, proname FROM pg_proc
        UNION ALL SELECT relnamespace::regnamespace::text, relname FROM pg_class WHERE relkind IN ('r', 'v')) o (schema, name)
  WHERE schema IN ('er', 'shaped') AND name !~ '^er_|^rollback$|^(golden|records|lineage)_phone'
    AND NOT EXISTS (SELECT FROM bench.calls WHERE statement ~ format('\m%s\.%s\M', schema, o.name))
$$;

CREATE ROLE analyst;
CREATE PROCEDURE bench.hook(entity text, batch_id bigint, source text, relation text) LANGUAGE sql AS '';
CREATE TABLE bench.pairs (source_a text, key_a text, source_b text, key_b text, score float8);

\set key 'SELECT key FROM bench.landed'
\set source 'SELECT min(tablename) FROM pg_tables WHERE schemaname = ''shape'''
\set crowded 'SELECT global_id FROM shaped.xref WHERE global_id < 1000 GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1'
\set member 'SELECT format(''global_id => %s, records => ARRAY[(%L, %L)]'', global_id, source_name, source_key) FROM shaped.xref WHERE global_id = (' :crowded ') LIMIT 1'
\set record 'SELECT format(''ARRAY[(%L, %L)]'', source_name, source_key) FROM shaped.xref WHERE global_id = (' :crowded ') LIMIT 1'
\set pending 'SELECT max(request_id) FROM shaped.requests WHERE status = ''pending'''

-- The second day once more, in steps
CALL bench.on_entity('er.stage, second day');
CALL bench.on_entity('er.merge_records, second day');
CALL bench.on_entity('er.survive_records, second day');

-- Readers
CALL bench.read('golden', before => 'CALL bench.analyze_shaped()');
CALL bench.read('xref');
CALL bench.read('records');
CALL bench.read('records of one key', 'shaped.records WHERE (source_name, source_key) = ({})',
                $$SELECT format('%L, %L', source_name, source_key) FROM shaped.xref LIMIT 1$$);
CALL bench.read('lineage');
CALL bench.read('lineage of one ID', 'shaped.lineage WHERE global_id = {}', :'crowded');
CALL bench.read('changes');
CALL bench.read('changes_since, second day', 'shaped.changes_since(4)');
CALL bench.read('golden_as_of', 'shaped.golden_as_of(1)');
CALL bench.read('golden_as_of of one ID', 'shaped.golden_as_of(1) WHERE global_id = {}', :'crowded');
CALL bench.read('xref_as_of', 'shaped.xref_as_of(1)');
CALL bench.read('compare', 'shaped.compare(1, 2)');
CALL bench.read('golden_address', shapes => 'child');
CALL bench.read('records_address', shapes => 'child');
CALL bench.read('lineage_address', shapes => 'child');
CALL bench.read('golden_address_as_of', 'shaped.golden_address_as_of(1)', shapes => 'child');
CALL bench.read('batches');
CALL bench.read('batch_steps');
CALL bench.read('er.entities', 'er.entities');
CALL bench.read('er.progress', 'er.progress');
CALL bench.read('er.resolve of 100 retired IDs',
                $$(SELECT global_id FROM shaped.changes_since(4) WHERE change = 'delete' LIMIT 100) c, er.resolve('shaped', global_id)$$);
CALL bench.read('er.explain', $$er.explain('shaped', {})$$, :'crowded');
CALL bench.read('er.graph', $$er.graph('shaped', {})$$, :'crowded');
CALL bench.read('er.report', $$er.report('shaped')$$);
CALL bench.read('er.evaluate', $$er.evaluate('shaped', 'whole.labels')$$);
CALL bench.call('er.verify', $$DO 'BEGIN ASSERT NOT EXISTS (SELECT FROM er.verify(''shaped'')); END'$$);

-- Stewards
CALL bench.on_entity('er.merge', $$'{}'$$, 'SELECT array_agg(global_id) FROM (SELECT global_id FROM shaped.golden ORDER BY 1 LIMIT 2) g');
CALL bench.on_entity('er.split', '{}', :'member');
CALL bench.on_entity('er.create_group', '{}', :'record');
CALL bench.on_entity('er.rearrange', '{}', format($$SELECT (%s) || ', ' || max(global_id) FROM shaped.golden$$, :'record'));
CALL bench.on_entity('er.override', $${}, 'city', 'Lyon'$$, :'crowded');
CALL bench.read('decisions');
CALL bench.on_entity('er.release', '1');
CALL bench.on_entity('er.erase', '{}', :'crowded');
CALL bench.on_entity('er.run with rebuild', 'rebuild => true', shapes => 'workload');

-- Quality: 1% of the records are rejected, 3% get a warning, and 10% are changed
CALL bench.on_entity('er.add_cleanser', $$'city', 'city', 'CASE WHEN zip LIKE ''%5'' THEN upper(city) ELSE city END'$$);
CALL bench.on_entity('er.add_check', $$'has_last_name', 'last_name IS NOT NULL'$$,
                     before => $$CALL er.add_check('shaped', 'has_first_name', 'first_name IS NOT NULL', 'warn')$$);
CALL bench.on_entity('er.reapply');
CALL bench.read('rejects');
CALL bench.read('violations');
CALL bench.on_entity('er.prepare of one source', $$'{}', 'prepared'$$, :'source');

-- Other match rules, whose merges need approval
CALL bench.on_entity('er.add_match_rule', $$'same_phone', 'phone'$$, before => $$
  UPDATE shaped.guid_policy SET manual_approval = true;
  CALL er.add_match_rule('shaped', 'same_last_name', 'last_name', review => true, max_shared => 4)$$);
CALL bench.on_entity('er.merge_records after it');
CALL bench.read('guid_policy');
CALL bench.read('effective_guid_policy');
CALL bench.read('requests');
CALL bench.read('reviews');
CALL bench.read('common_keys');
CALL bench.on_entity('er.approve', '{}', :'pending', before => $$CALL er.survive_records('shaped')$$);
CALL bench.on_entity('er.reject', '{}', :'pending');
CALL bench.on_entity('er.review', '{}, true', 'SELECT review_id FROM shaped.reviews WHERE global_id_a < global_id_b LIMIT 1');

-- Other survivorship, and a new column
CALL bench.on_entity('er.learn_trust from 1%', $$'whole.verified'$$,
                     before => 'CREATE TABLE whole.verified AS SELECT global_id, email, phone FROM shaped.golden WHERE global_id % 100 = 0');
CALL bench.on_entity('er.set_trust', $$'{}', 'email', 90$$, :'source');
CALL bench.read('trust');
CALL bench.on_entity('er.set_survivorship', $$bench.rules() || 'first_name: shortest; email, phone: most_trusted'$$);
CALL bench.on_entity('er.survive_records after it', shapes => 'workload');
CALL bench.on_entity('er.add_column', $$'country', 'text'$$);
CALL bench.call('er.run_group after it', $$CALL er.run_group('nightly')$$);
CALL bench.on_entity('er.drop_column', $$'country'$$);
CALL bench.on_entity('er.enable_source', $$'{}'$$, :'source');
CALL bench.on_entity('er.drop_source', $$'{}'$$, :'source');
CALL bench.on_entity('er.run after dropping it', before => 'UPDATE shaped.guid_policy SET manual_approval = false', shapes => 'workload');
CALL bench.on_entity('er.prune_history', '{}', 'SELECT max(batch_id) FROM shaped.batches');

-- The rest of the configuration, which no run follows
CALL bench.on_entity('er.copy_ruleset', $$'default', 'variant'$$);
CALL bench.on_entity('er.add_fuzzy_rule', $$'alike', 'first_name: name, last_name: name, dob: date, email: email, street: text', ruleset => 'variant'$$);
CALL bench.on_entity('er.enable_ruleset', $$'variant'$$);
CALL bench.on_entity('er.train');
CALL bench.read('match_model');
CALL bench.on_entity('er.add_match_pairs', $$'outside', 'bench.pairs', 0.9, ruleset => 'variant'$$);
CALL bench.on_entity('er.add_conflict_rule', $$'one_tax_id', 'tax_id', ruleset => 'variant'$$);
CALL bench.on_entity('er.add_reference', $$'employer', 'tax_id', 'shaped'$$);
CALL bench.on_entity('er.drop_rule', $$'employer'$$);
CALL bench.on_entity('er.drop_ruleset', $$'default'$$);
CALL bench.on_entity('er.add_source', $$'another', 'w.crm', 'id'$$);
CALL bench.on_entity('er.add_dataset', $$'notes', 'w.crm', 'id'$$);
CALL bench.on_entity('er.drop_dataset', $$'notes'$$);
CALL bench.on_entity('er.add_hook', $$'post_stage', 'bench.hook'$$);
CALL bench.on_entity('er.drop_hook', $$'post_stage'$$);
CALL bench.on_entity('er.grant_access', $$'analyst', 'steward'$$);
CALL bench.read('access');
CALL bench.on_entity('er.revoke_access', $$'analyst'$$);
CALL bench.read('configuration_log');
CALL bench.on_entity('er.migrate');
CALL bench.on_entity('er.drop_entity');
CALL bench.on_entity('er.create_entity', $$'whole.day1'$$);

-- The toolbox, on the shapes that change what it reads
\set other_tables '^(?!child|40 sources)'
\set other_first_day '^(?!child|40 sources|half)'
\set other_clusters 'workload|skewed'
CALL bench.read('er.diff', $$er.diff('whole.day1', 'whole.day2', '{}')$$, :'key', shapes => :'other_tables');
CALL bench.call('er.detect_hard_deletes', $$CALL er.detect_hard_deletes('whole.day2', 'whole.day1', '{}', 'part', 'gone')$$, :'key',
                shapes => :'other_tables');
CALL bench.call('er.survive_table', $$CALL er.survive_table('whole.day1', 'whole.best', 'cluster', bench.rules())$$, shapes => :'other_first_day');
CALL bench.read('er.survive', '(SELECT er.survive(d, bench.rules()) FROM whole.day1 d GROUP BY cluster) s', shapes => :'other_first_day');
CALL bench.read('er.key', '(SELECT er.key({}) FROM whole.day1) k', :'key', shapes => 'workload|keys');
CALL bench.read('er.components', $$er.components('SELECT -member, cluster FROM whole.members')$$, shapes => :'other_clusters', before => $$
  CREATE TABLE whole.members AS
  SELECT row_number() OVER () AS member, cluster + 1 + (hashtext(id) % 50 = 0)::int AS old_id, cluster FROM whole.day1$$);
CALL bench.read('er.reconcile', $$er.reconcile('TABLE whole.members')$$, shapes => :'other_clusters');
CALL bench.read('er.guid_decision', $$er.guid_decision('merge', 'shaped.guid_policy')$$, shapes => 'workload');

SELECT format('CALL bench.read(%L, %L, shapes => %L)', split_part(call, '(', 1),
              format('(SELECT %s FROM whole.day1 GROUP BY cluster) a', call), :'other_clusters')
FROM unnest(ARRAY['er.longest(street)', 'er.shortest(street)', 'er.most_frequent(zip)', 'er.most_frequent_nonblank(email)',
                  'er.latest(email, updated_at)', 'er.earliest(email, updated_at)']) call \gexec

SELECT format('CALL bench.read(%L, %L, shapes => %L)', split_part(call, '(', 1) || ' of each row',
              format('(SELECT %s FROM whole.day1) f', call), 'workload')
FROM unnest(ARRAY[$$er.trust(now() - updated_at, 90, 10, '10 years')$$, 'er.clean_space(street)', 'er.fold(street)', 'er.digits(phone)',
                  'er.clean_email(email)', 'er.clean_phone(phone, 1)', 'er.edit_distance(first_name, last_name)',
                  'er.jaro_winkler(first_name, last_name)', 'er.token_similarity(street, city)',
                  $$er.agreement(first_name, last_name, 'name')$$]) call \gexec
