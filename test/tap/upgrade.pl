# pg_upgrade keeps entities, from the installation in OLD_BINDIR or else from this one.
use strict;
use warnings;
use File::Basename qw(dirname);
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

my ($new_bin) = grep { -x "$_/pg_upgrade" } split /:/, $ENV{PATH};
my $old_bin = $ENV{OLD_BINDIR} // $new_bin;

my $old = Hub->launch('old', new => [ install_path => dirname($old_bin) ])->fill(40, 'history');
$old->sql("CREATE ROLE sam; CALL er.grant_access('party', 'sam', 'steward')");
my $stored = $old->stored;
my $has_checksums = $old->sql('SHOW data_checksums') eq 'on';
$old->stop;

my $new = bless PostgreSQL::Test::Cluster->new('new'), 'Hub';
$new->init(extra => [ '--encoding=UTF8', '--locale=C', !$has_checksums && $new->pg_version >= 18 ? '--no-data-checksums' : () ]);
$new->append_conf('postgresql.conf', 'client_min_messages = warning');
command_ok([ 'pg_upgrade', '--no-sync', '-b', $old_bin, '-B', $new_bin, '-d', $old->data_dir, '-D', $new->data_dir,
             '-p', $old->port, '-P', $new->port, '-s', $new->host ],
    'pg_upgrade from ' . $old->pg_version . ' to ' . $new->pg_version)
  or diag map { slurp_file($_) =~ /(^pg_restore: error.*)/ms } glob $new->data_dir . '/pg_upgrade_output.d/*/log/*.log';
$_->start for $old, $new;

is($new->stored, $stored, 'every row is there');
is($new->faults, '', 'er.verify finds nothing');
is($new->sql('TABLE party.access'), 'sam|steward', 'the steward is still one');
is($new->sql("BEGIN; CALL er.run('party', '2024-03-03'); SELECT changed FROM party.batches ORDER BY batch_id DESC LIMIT 1; ROLLBACK"),
    'f', 'a run of the same data changes nothing');
is($new->sql(Hub::carry_on()), $old->sql(Hub::carry_on()), 'it carries on as the old server does');

done_testing();
