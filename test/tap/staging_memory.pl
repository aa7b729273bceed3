# Bad input does not take staging far beyond er.work_mem. Each call has a session of its own, whose peak is read.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

plan skip_all => 'peak memory is unknown, or holds what a sanitizer keeps' if !-r '/proc/self/status' || $ENV{ASAN_OPTIONS};

my $node = Hub->launch('staging_memory', settings => "shared_buffers = 2MB\nwal_buffers = 256kB\njit = off\n"
      . "er.work_mem = 4MB\ner.threads = 1\nfsync = off\n");
$node->sql('CREATE EXTENSION er_extension');

# Runs the statements, and checks what the last one prints and by how much they raise the session's peak.
sub is_bounded {
    my ($sql, $expected, $name) = @_;
    my $peak = q{SELECT substring(pg_read_file('/proc/self/status', 0, 10000, true) FROM 'VmHWM:\s*(\d+)');};
    my ($before, $result, $after) = split /\n/, $node->sql("LOAD 'er_extension'; $peak $sql; $peak");
    is($result, $expected, "$name: result");
    cmp_ok($after - $before, '<', 32 * 1024, "$name: kB of memory");
    note "$name: ", $after - $before, ' kB';
}

sub create {
    my ($entity, $options) = @_;
    $node->sql(qq{CREATE TABLE ${entity}_rows (id text, name text, boss text);
                  CALL er.create_entity('$entity', '${entity}_rows', exclude => 'id');
                  CALL er.add_source('$entity', 's', '${entity}_rows', 'id' $options);});
}

sub run { return "CALL er.run('$_[0]', skip_guard => 's');" }

my $rows = 60_000;
my %keys = (blank => q{''}, constant => q{'k'});
for my $kind (sort keys %keys) {
    my $fill = "SELECT $keys{$kind}, repeat(i::text, 20) FROM generate_series(1, $rows) i";
    my $count = "SELECT count(*) FROM $kind.rejects";
    create($kind, '');
    $node->sql("INSERT INTO ${kind}_rows VALUES ('k', 'good');" . run($kind) . "INSERT INTO ${kind}_rows $fill");
    my $rejects = $kind eq 'blank' ? $rows : $rows + 1;
    is_bounded("CALL er.prepare('$kind', 's', 'pg_temp', ''); SELECT count(*) FROM pg_temp.rejects", $rejects, "$kind key, prepared");
    is_bounded(run($kind) . $count, $rejects, "$kind key");
    my $batch = $node->sql("SELECT max(batch_id) FROM $kind.batches");
    $node->sql("DELETE FROM ${kind}_rows WHERE name LIKE '%7'");
    is_bounded(run($kind) . $count, $rejects - $rows / 10, "$kind key, loaded again");
    is_bounded("CALL er.rollback('$kind', $batch); $count", $rejects, "$kind key, rolled back");

    create("${kind}_delta", q{, load => 'delta'});
    $node->sql("INSERT INTO ${kind}_delta_rows $fill;" . run("${kind}_delta"));
    is_bounded(run("${kind}_delta") . "SELECT count(*) FROM ${kind}_delta.rejects", $rows, "$kind key, delta sent twice");
}

# These are 64 MB of values.
create('wide', '');
$node->sql(q{CALL er.add_cleanser('wide', 'short', 'name', 'left(name, 10)');
             INSERT INTO wide_rows SELECT i, repeat(md5(i::text), 2000) FROM generate_series(1, 1000) i;});
is_bounded(run('wide') . 'SELECT count(*) FROM wide.xref', 1000, 'wide values');
is_bounded(q{SELECT count(*) FROM er.verify('wide')}, 0, 'wide values, verified');

# Each record refers to the one before it, and the first to none that exists.
create('chain', '');
$node->sql(q{CALL er.add_reference('chain', 'has_boss', 'boss', 'chain');
             INSERT INTO chain_rows SELECT lpad(i::text, 300, '0'), '', lpad((i - 1)::text, 300, '0') FROM generate_series(1, 100000) i;});
is_bounded(run('chain') . q{SELECT count(*) FROM chain.rejects WHERE root_key = lpad('1', 300, '0')}, 100_000, 'a chain of references');

done_testing();
