# The toolbox and the hub on tables that Citus has distributed over two workers, against plain tables.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

my $plain = Hub->launch('plain');
plan skip_all => 'Citus is not installed' if !$plain->has_extension('citus');
$plain->fill(400);

my ($coordinator, @workers) = map { Hub->launch($_, settings => <<"CONF") } qw(coordinator worker_1 worker_2);
shared_preload_libraries = citus
max_connections = 60
max_prepared_transactions = 60
citus.local_hostname = '${\ $plain->host}'
citus.enable_statistics_collection = off
citus.enable_unsupported_feature_messages = off
citus.shard_count = 4
CONF
$_->sql('CREATE EXTENSION citus') for $coordinator, @workers;
$coordinator->sql(sprintf "SELECT citus_set_coordinator_host('%s', %d)", $coordinator->host, $coordinator->port);
$coordinator->sql(sprintf "SELECT citus_add_node('%s', %d)", $_->host, $_->port) for @workers;
$coordinator->sql("CREATE EXTENSION er_extension;\n\\set people 400\n" . Hub::fixtures('digests', 'sources'));
$coordinator->sql("SELECT create_distributed_table('landing.$_', 'id')") for qw(crm addresses contracts);
$coordinator->sql("SELECT create_reference_table('landing.web')");
$coordinator->sql(Hub::fixtures('entities'));

sub is_as_plain {
    my ($sql, $name) = @_;
    return is($coordinator->sql($sql), $plain->sql($sql), $name);
}

my $run = "CALL er.run_group('nightly', '2024-04-01'); SELECT digest.published(); SELECT * FROM contract.golden ORDER BY 1";
is_as_plain($run, 'a first load');
$_->sql('CREATE TABLE yesterday AS TABLE landing.crm') for $plain, $coordinator;
$coordinator->sql("SELECT create_distributed_table('yesterday', 'id')");
$_->sql(Hub::fixtures('next_day')) for $plain, $coordinator;
is_as_plain($run, 'the next day');
is($coordinator->faults, '', 'er.verify finds nothing');

my $aggregates = 'er.longest(name), er.shortest(name), er.most_frequent(born), er.most_frequent_nonblank(phone), er.latest(name, born), er.earliest(name, born)';
is_as_plain("SELECT id, $aggregates FROM landing.crm GROUP BY 1 ORDER BY 1", 'aggregates by the distribution column');
like($coordinator->sql("EXPLAIN SELECT id, $aggregates FROM landing.crm GROUP BY 1"), qr/\ACustom Scan \(Citus.*Aggregate/s, 'run on the workers');
is_as_plain("SELECT city, $aggregates FROM landing.crm GROUP BY 1 ORDER BY 1", 'aggregates by another column');
is_as_plain("SELECT (er.survive(crm, 'name: longest')).name FROM landing.crm GROUP BY id ORDER BY id", 'er.survive');
is_as_plain("CALL er.survive_table('landing.crm', 'survivors', 'city', 'name: longest', order_by => 'id'); SELECT * FROM survivors ORDER BY city",
    'er.survive_table');
is_as_plain("SELECT * FROM er.diff('yesterday', 'landing.crm', 'id') ORDER BY 1", 'er.diff');
is_as_plain("SELECT * FROM er.components('SELECT id::bigint, (id / 3)::bigint FROM landing.crm') ORDER BY 1", 'er.components');
is_as_plain("SELECT * FROM er.reconcile('SELECT id::bigint, (abs(id) / 2 + 1)::bigint, (abs(id) / 3)::bigint FROM landing.crm') ORDER BY 1", 'er.reconcile');
my $detect = "CALL er.detect_hard_deletes('%s', 'yesterday', 'id', 'phone', 'gone')";
is_as_plain('CREATE TABLE today AS TABLE landing.crm;' . sprintf($detect, 'today') . "; SELECT id FROM today WHERE phone = 'gone' ORDER BY 1",
    'er.detect_hard_deletes, if the table that it writes is a plain one');
like($coordinator->error_of(sprintf $detect, 'landing.crm'), qr/ERROR.*putting the flagged rows/s, 'and else it fails');

done_testing();
