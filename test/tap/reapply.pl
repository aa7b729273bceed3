# A reapply that is stopped midway, in each way and in each part, resumes and ends with the same data and counts.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use IPC::Run;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('reapply');
$node->init;
$node->append_conf('postgresql.conf', "restart_after_crash = on\nlog_statement = none");
$node->start;

sub sql { my ($statement) = @_; return $node->safe_psql('postgres', $statement); }

sub wait_for {
    my ($condition) = @_;
    $node->poll_query_until('postgres', "SELECT $condition") or BAIL_OUT("timed out waiting for $condition");
    return;
}

# A rule sleeps at the name in `gate`, so that the reapply stands still at a known place.
sql(<<'SQL');
CREATE EXTENSION er_extension;
CREATE TABLE crm AS SELECT id, 'name ' || id AS name, 'p' || id / 2 AS email FROM generate_series(1000, 2999) id;
CREATE TABLE gate (name text);
CREATE FUNCTION pass(value text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  WHILE EXISTS (SELECT FROM public.gate WHERE name = value) LOOP PERFORM pg_sleep(0.01); END LOOP;
  RETURN value;
END $$;
CALL er.create_entity('party', 'crm', exclude => 'id');
CALL er.add_source('party', 'crm', 'crm', key => 'id');
CALL er.add_match_rule('party', 'email', 'email');
CALL er.run('party');
CALL er.add_cleanser('party', 'upper', 'name', 'upper(pass(name))');
CALL er.add_check('party', 'not_7', $$name NOT LIKE '%77'$$);
CALL er.add_cleanser('party', 'domain', 'email', $$pass(email) || '@example.org'$$, phase => 'golden');
CREATE VIEW content AS
SELECT md5(string_agg(line, '' ORDER BY line))
FROM (SELECT (source_key, name, record_state)::text FROM party.records UNION ALL SELECT (global_id, name, email)::text FROM party.golden
      UNION ALL SELECT (source_key, rule)::text FROM party.rejects UNION ALL SELECT items::text FROM party.er_backlog) lines (line);
CREATE VIEW last_batch AS SELECT * FROM party.batches ORDER BY batch_id DESC LIMIT 1;
CREATE VIEW workers AS SELECT pid, wait_event FROM pg_stat_activity WHERE backend_type = 'er reapply worker';
SQL
my $loaded = sql('TABLE content');
sql(q{CALL er.reapply('party')});
my $reapplied = sql('TABLE content');
sql(q{CALL er.rollback('party')});

my $leader = q{(SELECT pid FROM er.progress WHERE entity = 'party')};
my %stops = (
    'a cancel'         => sub { sql("SELECT pg_cancel_backend($leader)") },
    'a killed backend' => sub { sql("SELECT pg_terminate_backend($leader)") },
    'a server crash'   => sub { sql('CHECKPOINT'); $node->stop('immediate'); $node->start },
);

sub start_until {
    my ($gate, $workers) = @_;
    sql("INSERT INTO gate VALUES ('$gate')");
    my $call = "CALL er.reapply('party', block_size => 200, commit_interval => 50, workers => $workers)";
    my $output;
    my $client = IPC::Run::start([ 'psql', '-X', '-d', $node->connstr('postgres'), '-c', $call ], '>&', \$output);
    wait_for(q{EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')});
    return $client;
}

sub check_finished {
    my ($name) = @_;
    is(sql('TABLE content'), $reapplied, "$name: the same data");
    is(sql('SELECT status, rows_read, rows_updated, rows_rejected, golden_updated FROM last_batch'),
        'finished|2000|1980|20|1000', "$name: exact counts");
    is(sql('SELECT count(*), count(DISTINCT global_id) FROM party.changes JOIN last_batch USING (batch_id)'),
        '1000|1000', "$name: each change is in the feed once");
    sql(q{CALL er.rollback('party')});
    is(sql('TABLE content'), $loaded, "$name: one rollback undoes it all");
    return;
}

for my $stop (sort keys %stops) {
    for my $place ([ 'records', 'name 2010', 1, 1000 ], [ 'golden', 'p1010', 3 ]) {
        my ($part, $gate, $workers, $done) = @{$place};
        my $name = "$stop in $part";
        my $client = start_until($gate, $workers);
        wait_for("EXISTS (SELECT FROM er.progress WHERE step = 'reapply $part')");
        is(sql('SELECT count FROM er.progress'), $done, "$name: progress shows") if $done;
        $stops{$stop}->();
        $client->finish;
        wait_for('NOT EXISTS (TABLE workers)');
        sql('DELETE FROM gate');

        is(sql(q{SELECT count(*) FROM party.records WHERE name LIKE 'NAME%' OR record_state = 'withheld'}),
            $done // 2000, "$name: what was committed stays");
        is(sql('SELECT count(*) FROM party.changes JOIN last_batch USING (batch_id)'), 0, "$name: the feed waits");
        my (undef, undef, $error) = $node->psql('postgres', q{CALL er.run('party')});
        like($error, qr/a\ reapply,\ is\ unfinished/x, "$name: a run fails and names it");

        # It would stand still here if it did not go on from where it stopped.
        sql(q{INSERT INTO gate VALUES ('name 1001')});
        sql(q{SET statement_timeout = '60s'; CALL er.reapply('party', block_size => 333)});
        sql('DELETE FROM gate');
        check_finished($name);
    }
}

# With all of its blocks gated, each process stands still in one.
sql(q{INSERT INTO gate SELECT 'name ' || id FROM generate_series(1100, 2900, 200) id});
my $client = start_until('name 1100', 3);
wait_for(q{count(*) = 2 FROM workers WHERE wait_event = 'PgSleep'});
my (undef, undef, $error) = $node->psql('postgres', q{CALL er.rollback('party')});
like($error, qr/is\ being\ changed\ by\ process/x, 'the lock lasts through the commits');
sql('SELECT pg_terminate_backend(pid) FROM workers; DELETE FROM gate');
ok($client->finish, 'the session does the work of killed workers');
check_finished('killed workers');

$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
sql(q{CALL er.reapply('party', block_size => 100, workers => 4)});
check_finished('no worker to be had');

done_testing();
