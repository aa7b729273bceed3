# Stewards' calls read no more rows than their work needs, and one large change stays within the bound on memory.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

my $node = Hub->launch('large_changes', settings => "er.work_mem = 16MB\n");
$node->sql("CREATE EXTENSION er_extension; CREATE SCHEMA bench;\n\\i test/bench/growth.sql");

# Sets up a case of the benchmark, and returns the statement to measure.
sub set_up {
    my ($name, $size) = @_;
    my $text_of = sub { $node->sql("SELECT replace($_[0], '\$n', '$size') FROM bench.growth_cases WHERE name = '$name'") };
    $node->sql($text_of->('set_up'));
    return $text_of->('timed');
}

sub rows_read {
    my ($sql) = @_;
    return $node->sql("BEGIN; $sql; SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
                       WHERE relnamespace = 'crowded'::regnamespace");
}

for my $name ('erase a cluster', 'erase a merged cluster', 'overrides in a transaction', 'overrides of one value',
              'merges in a transaction') {
    my ($few, $many) = map { rows_read(set_up($name, $_)) } 200, 2000;
    cmp_ok($many, '<', 15 * $few, "$name: ten times the records, $few and $many rows read");
}

# The most private memory that a new session takes for the statement, in MB. The kernel's peak counts shared pages too.
sub peak_mb {
    my ($sql) = @_;
    my $status = "pg_read_file('/proc/self/status', 0, 10000, true)";
    my $kb = join ' - ', map { "substring($status FROM '$_:\\s*(\\d+)')::int" } qw(VmHWM RssShmem RssFile);
    return (split /\n/, $node->sql("$sql; SELECT ($kb) / 1024"))[-1];
}

SKIP: {
    skip 'private memory is unknown, or holds what a sanitizer keeps', 7 if !-e '/proc/self/status' || $ENV{ASAN_OPTIONS};
    my $allowed_mb = sub { 16 + 32 * $_[0] / 2**20 + 16 };    # the last is for the server's own caches

    my $chain = 'SELECT n AS member, n / 2 AS old_id, (n + 1) / 2 AS cluster FROM (SELECT generate_series(1, 1000000) n) numbers';
    cmp_ok(peak_mb("SELECT count(*) FROM er.reconcile('$chain')"), '<', $allowed_mb->(1e6), 'er.reconcile of one change set');

    cmp_ok(peak_mb(set_up('a block for review', 3000)), '<', $allowed_mb->(3000), 'many doubts');
    is($node->sql('SELECT count(*) FROM crowded.er_reviews'), 2900 * 100 + 4950, 'they are all stored');

    my $records = 400_000;
    $node->sql("CALL bench.create_crowded($records); CALL er.run('crowded');
                UPDATE crowded.guid_policy SET manual_approval = true WHERE action = 'merge';
                CALL er.add_match_rule('crowded', 'a', 'link_a'); CALL er.add_match_rule('crowded', 'b', 'link_b')");
    cmp_ok(peak_mb("CALL er.run('crowded')"), '<', $allowed_mb->($records), 'one large request');
    is($node->sql('SELECT count(*) FROM crowded.er_request_members'), $records, 'it lists every record');
    cmp_ok(peak_mb("CALL er.run('crowded', rebuild => true)"), '<', $allowed_mb->($records), 'the same request again');

    set_up('explain a cluster', 100);
    $node->sql("UPDATE bench.crowd SET name = repeat(md5(id::text), 32768); CALL er.run('crowded')");
    cmp_ok(peak_mb("SELECT count(*) FROM er_internal.links_of('crowded', 1)"), '<', $allowed_mb->(100), 'a cluster of 1 MB values');
}

done_testing();
