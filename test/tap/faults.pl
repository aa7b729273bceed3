# Whatever stops a batch, in whichever step: nothing has changed, and the next run is right.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

my $node = Hub->launch('faults', settings => 'restart_after_crash = on')->fill(1500);
my $run = "CALL er.run('party', '2024-04-01')";

# A batch is held in a step by a lock on the table that the step needs first.
my @gates = (
    [ 'landing.web IN ACCESS EXCLUSIVE MODE', qr/^lock web$/ ],
    [ 'party.er_records IN SHARE MODE',       qr/^stage crm$/ ],
    [ 'party.er_key_index IN SHARE MODE',     qr/^(match|cluster|find linked records)$/ ],
    [ 'party.xref IN SHARE MODE',             qr/^assign IDs$/ ],
    [ 'party.golden IN SHARE MODE',           qr/^publish$/ ],
    [ 'landing.hook_calls IN SHARE MODE',     qr/^post_survive$/ ],
    [ 'party.er_change_log IN SHARE MODE',    qr/^log changes$/ ]);

my %faults = (
    cancel    => [ sub { $node->sql("SELECT pg_cancel_backend($_[0])") },    qr/canceling statement due to user request/ ],
    terminate => [ sub { $node->sql("SELECT pg_terminate_backend($_[0])") }, qr/terminating connection/ ],
    kill      => [ sub { kill 'KILL', $_[0] },                               qr/server closed the connection/ ],
    crash     => [ sub { $node->stop('immediate'); $node->start },           qr/server closed the connection|terminating connection/ ]);

sub interrupt {
    my ($statement, $gate, $fault) = @_;
    my ($lock, $expected_step) = @$gate;
    my ($strike, $expected_error) = @{ $faults{$fault} };
    my $before = $node->stored('batches');

    my $gatekeeper = $node->spawn("LOCK $lock; SELECT pg_sleep(3600)");
    my $keeper_pid = $node->await("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    my $batch = $node->spawn($statement);
    # The step is read once the batch is held. One query could read an earlier step, and only then find the batch blocked.
    my $pid = $node->await("SELECT pid FROM er.progress WHERE pg_blocking_pids(pid) = '{$keeper_pid}'");
    my $step = $node->sql("SELECT step FROM er.progress WHERE pid = $pid");
    $strike->($pid);
    my $error = $batch->();
    $node->sql("SELECT pg_cancel_backend($keeper_pid)") if $fault =~ /cancel|terminate/;
    $gatekeeper->();
    $node->await('SELECT 1 WHERE NOT EXISTS (TABLE er.progress)');

    return subtest "$fault at step \"$step\"" => sub {
        like($step,  $expected_step,  'er.progress names the step');
        like($error, $expected_error, 'the caller gets the real error');
        is($node->stored('batches'), $before, 'nothing changed');
    };
}

# Raises a limit until the statement gets through, and returns how often it failed. Each try is undone.
sub fail_until_through {
    my ($statement, $setting, $limit, $expected_error) = @_;
    my $before = $node->stored('batches');
    my $failures = 0;
    while (my $error = $node->error_of("SET er.work_mem = '64kB'; BEGIN; SET $setting = $limit; $statement;")) {
        die "$setting = $limit: $error\n" if $error !~ $expected_error;
        die "$setting = $limit changed something\n" if $node->stored('batches') ne $before;
        $failures++;
        $limit = int($limit * 1.6) + 1;
    }
    return $failures;
}

sub is_next_run_right {
    my ($name, $expected) = @_;
    $node->sql($run);
    return is($node->sql('SELECT digest.published(false)') . $node->faults, $expected, $name);
}

sub preview { return $node->sql("BEGIN; $run; SELECT digest.published(false); ROLLBACK") }

my $expected = preview();
interrupt($run, $_, 'cancel') for @gates;
interrupt($run, $gates[3], 'kill');
interrupt($run, $gates[-1], 'crash');
is($node->sql("SELECT status, error, count(*) FROM party.batches GROUP BY 1, 2"),
    'failed|canceling statement due to user request|' . @gates, 'each cancel left a failed batch');
ok(fail_until_through($run, 'statement_timeout', 4, qr/statement timeout/), 'timeouts throughout a first load');
ok(fail_until_through($run, 'temp_file_limit', 32, qr/exceeds .?temp_file_limit/), 'full temp-file limits in a first load');
is_next_run_right('the first load is right after all that', $expected);

$node->sql(Hub::fixtures('next_day'));
$expected = preview();
for my $fault (qw(cancel terminate kill)) { interrupt($run, $_, $fault) for @gates }
interrupt($run, $gates[4], 'crash');
for my $step (qw(stage merge_records survive_records)) {
    my $rebuild = "CALL er.$step('party', '2024-04-01', rebuild => true)";
    ok(fail_until_through($rebuild, 'temp_file_limit', 0, qr/exceeds .?temp_file_limit/), "full temp-file limits in er.$step");
}
is_next_run_right('the second run is right after all that', $expected);

interrupt("CALL er.rollback('party')", [ 'party.golden IN SHARE MODE', qr/^roll back$/ ], $_) for qw(cancel kill);
my $ids = $node->sql("SELECT array_agg(global_id) FROM party.xref WHERE source_key IN ('7', '9')");
interrupt("CALL er.merge('party', '$ids')", $gates[4], 'cancel');
is($node->sql('SELECT count(*) FROM pg_ls_tmpdir()'), 0, 'no temporary file is left');

# A batch that has committed survives a crash.
my $committed = $node->stored;
$node->stop('immediate');
$node->start;
is($node->stored, $committed, 'a crash loses no finished batch');

# A lock timeout, and a second run that gives up.
my $gatekeeper = $node->spawn('LOCK landing.web; SELECT pg_sleep(3600)');
my $keeper_pid = $node->await("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
like($node->error_of("SET lock_timeout = '1ms'; $run"), qr/lock timeout/, 'a run gives up on a locked source');
like($node->sql('SELECT status, error FROM party.batches ORDER BY batch_id DESC LIMIT 1'), qr/^failed.*lock timeout/, 'and says so');
# An operator in the entity's schema, which the owner could have made, must not run as the caller.
$node->sql(q{CREATE FUNCTION party.glue(text, integer) RETURNS text LANGUAGE sql RETURN 'the owner speaks ';
             CREATE OPERATOR party.|| (LEFTARG = text, RIGHTARG = integer, FUNCTION = party.glue)});
my $first = $node->spawn($run);
my $pid = $node->await("SELECT pid FROM er.progress WHERE step = 'lock web'");
like($node->error_of("CALL er.run('party', wait => '$_')"), qr/"party" is being changed by process $pid .*at step "lock web"/,
    "a second run that waits for $_ names the first") for '0', '20 ms';
$node->sql("SELECT pg_cancel_backend($keeper_pid)");
$gatekeeper->();
is($first->(), '', 'and leaves it alone');

# A run that fails never commits its caller's work.
$node->sql("CREATE TABLE notes (n integer); DELETE FROM landing.crm");
like($node->error_of("DO \$\$ BEGIN INSERT INTO notes VALUES (1); $run; END \$\$"), qr/source "crm"/, 'a run fails inside DO');
is($node->sql('TABLE notes'), '', "and the caller's work goes with it");

done_testing();
