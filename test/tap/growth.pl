# A session that runs 1,000 batches of all kinds does not grow.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

my $node = Hub->launch('growth')->fill(40, 'history');

# Five batches, one of which fails, and some reading.
my $round = <<'SQL';
UPDATE landing.crm SET name = reverse(name), email = reverse(email) WHERE id = 2;
CALL er.run('party', '2024-03-03');
CALL er.override('party', landing.id_of('4'), 'city', 'Ys');
CALL er.rollback('party', landing.last_run(), force => true);
CALL er.run('party', '2020-01-01');
CALL er.run('contract', '2024-03-03');
SELECT count(*) FROM er.explain('party', landing.id_of('4')) \gset
SQL
$node->sql(q{CREATE FUNCTION landing.last_run() RETURNS bigint LANGUAGE sql
             RETURN (SELECT max(batch_id) FROM party.batches WHERE kind = 'run' AND status = 'finished')});

# The server's own count, and all private memory, which has that of C++ too.
my $measure = <<'SQL';
SELECT (SELECT sum(used_bytes)::bigint / 1024 FROM pg_backend_memory_contexts),
       substring(pg_read_file('/proc/self/status', 0, 10000, true) FROM 'RssAnon:\s*(\d+)');
SQL
my (undef, $output) = $node->psql('postgres', $round x 20 . $measure . $round x 200 . $measure, on_error_stop => 0);
my ($counted_before, $private_before, $counted, $private) = split /[|\n]/, $output, -1;
note "kB counted: $counted_before, then $counted; private: $private_before, then $private";

is($node->sql('SELECT count(*), count(error) FROM (TABLE party.batches UNION ALL TABLE contract.batches) b WHERE started_at > (SELECT started_at FROM contract.batches WHERE batch_id = 2)'),
    '1100|220', 'the batches ran');
cmp_ok($counted - $counted_before, '<', 64, "the server's memory stays level");
SKIP: {
    skip 'private memory is unknown, or holds what a sanitizer keeps', 1 if $private eq '' || $ENV{ASAN_OPTIONS};
    cmp_ok($private - $private_before, '<', 512, 'private memory stays level');
}

done_testing();
