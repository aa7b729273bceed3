# pg_cron runs batches, through connections and through background workers.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

my $node = Hub->launch('cron');
plan skip_all => 'pg_cron is not installed' if !$node->has_extension('pg_cron');
$node->append_conf('postgresql.conf', "shared_preload_libraries = pg_cron\ncron.host = '${\ $node->host}'\nmax_worker_processes = 12");
$node->restart;
$node->fill(40);
$node->sql(<<'SQL');
CREATE EXTENSION pg_cron;
CREATE ROLE night_shift LOGIN;
GRANT USAGE ON SCHEMA cron TO night_shift;
CALL er.grant_access('party', 'night_shift', 'operator');
SQL

# The only schedule that needs no waiting for the clock. Returns the job's outcome, and that of the last batch.
sub run_job {
    my ($command) = @_;
    my $job = $node->sql("SET ROLE night_shift; SELECT cron.schedule('\@reboot', \$\$$command\$\$)");
    $node->restart;
    my $outcome = $node->await("SELECT status, return_message FROM cron.job_run_details WHERE jobid = $job AND status IN ('succeeded', 'failed')");
    $node->sql("SELECT cron.unschedule($job)");
    return "$outcome\n" . $node->sql('SELECT kind, status, run_by, golden_inserted + golden_updated FROM party.batches ORDER BY batch_id DESC LIMIT 1');
}

for my $workers (qw(off on)) {
    $node->append_conf('postgresql.conf', "cron.use_background_workers = $workers");
    $node->sql("UPDATE landing.crm SET phone = '$workers'");
    like(run_job("CALL er.run('party')"), qr/^succeeded.*^run\|finished\|night_shift\|4[01]$/ms, "a run, with background workers $workers");

    $node->sql("CALL er.add_cleanser('party', 'mark', 'tax_id', \$\$tax_id || '$workers'\$\$)");
    like(run_job("CALL er.reapply('party', block_size => 16, commit_interval => 8)"), qr/^succeeded.*^reapply\|finished\|night_shift\|40$/ms, 'er.reapply');

    $node->sql('ALTER TABLE landing.crm RENAME TO away');
    like(run_job("CALL er.run('party')"), qr/^failed.*landing\.crm.*^run\|failed\|night_shift\|$/ms, 'a failed job leaves a failed batch');
    $node->sql('ALTER TABLE landing.away RENAME TO crm');
}
is($node->faults, '', 'er.verify finds nothing');

done_testing();
