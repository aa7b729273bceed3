# An owner can write anything into an entity's tables. Each column of each is damaged in turn: no call may crash or fail
# without a cause, and a NULL that has no place must be reported. DAMAGE_SEED picks other rows and values.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

my $seed = $ENV{DAMAGE_SEED} // 1;
my $node = Hub->launch('damage')->fill(24, 'history');
$node->sql("CALL er.run_group('nightly', '2024-03-03');\n" . Hub::fixtures('next_day', 'damage'));

my @tables = split /\n/, $node->sql(<<'SQL');
SELECT oid::regclass FROM pg_class WHERE relnamespace = 'party'::regnamespace AND relkind = 'r'
UNION ALL VALUES ('contract.er_references'::regclass) ORDER BY 1
SQL
my $tried = 0;
for my $table (@tables) {
    my @results = split /\n/, $node->sql("SELECT * FROM damage.try('$table', $seed)");
    $tried += @results;
    is(join("\n", grep { $_ ne 'ok' } @results), '', "damage to $table");
}
cmp_ok($tried, '>', 500, 'most tables have rows to damage');
is($node->faults, '', 'all of it was undone');

done_testing();
