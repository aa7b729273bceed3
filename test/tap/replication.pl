# A subscriber keeps an exact copy of the published tables, and a standby can be read and can take over.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

my $primary = Hub->launch('primary', init => [ allows_streaming => 'logical' ])->fill(40);
$primary->backup('base');
my $standby = bless PostgreSQL::Test::Cluster->new('standby'), 'Hub';
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

# The subscriber has no extension. A publication of whole entities must not stop a batch either.
my @published = map { "party.$_" } qw(golden xref golden_address);
$primary->sql('CREATE PUBLICATION everything FOR TABLES IN SCHEMA party, contract; CREATE PUBLICATION master_data FOR TABLE ' . join ', ', @published);
my $subscriber = Hub->launch('subscriber');
my ($tables) = run_command([ 'pg_dump', '--schema-only', '--no-publications', '-d', $primary->connstr('postgres'), map { ('-t', $_) } @published ]);
$subscriber->sql("CREATE SCHEMA party;\n$tables");
$subscriber->sql("CREATE SUBSCRIPTION copy CONNECTION '${\ $primary->connstr} dbname=postgres' PUBLICATION master_data");
$subscriber->wait_for_subscription_sync($primary, 'copy');

sub is_replicated {
    my ($name) = @_;
    my $rows = join '', map { "SELECT t::text FROM $_ t ORDER BY 1;" } @published;
    $primary->wait_for_catchup('copy');
    return is($subscriber->sql($rows), $primary->sql($rows), "the subscriber follows $name");
}

$primary->sql(Hub::fixtures('history'));
is_replicated('runs, stewards and an erasure');

$primary->wait_for_catchup($standby);
my $reading = <<'SQL';
SELECT digest.published();
SELECT * FROM er.entities ORDER BY 1;
SELECT * FROM party.records ORDER BY 1, 2;
SELECT * FROM party.golden_as_of(2) ORDER BY 1;
SELECT * FROM party.compare(1, 4) ORDER BY 1, 3;
SELECT count(*) FROM party.changes_since(1);
SELECT * FROM party.effective_guid_policy ORDER BY 1;
SELECT er.resolve('party', landing.id_of('2'));
SELECT * FROM er.explain('party', landing.id_of('2'));
SELECT * FROM er.verify('party');
SELECT md5(er.report('party')), er.graph('party', landing.id_of('2'));
SELECT count(*) FROM er.diff('landing.crm', 'party.golden', 'email');
SELECT er.longest(name) FROM party.golden;
SQL
is($standby->sql($reading), $primary->sql($reading), 'every way of reading works on a standby');
like($standby->error_of("CALL er.run('party')"), qr/read-only transaction/, 'a run is refused there');

$primary->sql(Hub::carry_on());
is_replicated('a rollback');
$subscriber->sql('ALTER TABLE party.golden ADD nickname text');
$primary->sql("CALL er.add_column('party', 'nickname', 'text'); CALL er.add_cleanser('party', 'nick', 'nickname', 'left(name, 3)');"
      . "CALL er.run('party', rebuild => true); CALL er.prune_history('party', 5)");
is_replicated('a new column');

# A subscriber cannot compare points, so the child table gets a key, as the manual says.
$subscriber->sql('ALTER TABLE party.golden_address ADD spot point, ADD er_no bigint');
$primary->sql("CALL er.add_column('party', 'spot', 'point', dataset => 'address')");
is_replicated('the numbering of child rows');
$subscriber->sql('ALTER TABLE party.golden_address ADD PRIMARY KEY (er_no), REPLICA IDENTITY DEFAULT');
for my $x (1, 2) {
    $primary->sql("CALL er.add_cleanser('party', 'spot', 'spot', 'point($x, 0)', dataset => 'address'); CALL er.run('party')");
    is_replicated("points at $x");
}

$primary->wait_for_catchup($standby);
my $last_id = $primary->sql('SELECT max(global_id) FROM party.changes');
$primary->stop('immediate');
$standby->promote;
$standby->sql("INSERT INTO landing.crm (id, name) VALUES (1000, 'After The Failover'); CALL er.run('party')");
cmp_ok($standby->sql("SELECT landing.id_of('1000')"), '>', $last_id, 'a promoted standby issues IDs that were never used');
is($standby->sql("SELECT * FROM er.verify('party')"), '', 'and er.verify finds nothing');

done_testing();
