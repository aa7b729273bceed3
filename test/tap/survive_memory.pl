# A group that is far larger than er.work_mem spills, and survives as it would in memory.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

my $node = Hub->launch('survive_memory', settings => "shared_buffers = 2MB\njit = off\nfsync = off\n");
$node->sql(<<'SQL');
CREATE EXTENSION er_extension;
CREATE TABLE wide AS SELECT 1 AS k, i, repeat(chr(97 + i % 7), 500000 + i % 7) AS v FROM generate_series(1, 300) i;
CREATE VIEW expanded AS SELECT k, i, v || '' AS v FROM wide;
SQL

# Runs the statements in a new session, and checks what the last one prints and by how much they raise the peak.
sub is_bounded {
    my ($sql, $expected, $name) = @_;
    my $peak = q{SELECT substring(pg_read_file('/proc/self/status', 0, 10000, true) FROM 'VmHWM:\s*(\d+)')};
    my ($before, $result, $after) = split /\n/, $node->sql("SET er.work_mem = '8MB'; $peak; $sql; $peak"), -1;
    is($result, $expected, "$name: result");
  SKIP: {
        skip 'the peak is unknown, or holds what a sanitizer keeps', 1 if !$before || $ENV{ASAN_OPTIONS};
        cmp_ok($after - $before, '<', 50_000, "$name: kB of memory");
        note "$name: ", $after - $before, ' kB';
    }
}

# Each value is 500 kB, so the group takes 150 MB. Of the letters, all but "a" come 43 times.
my $rules = q{'i: c.i > b.i AND c.i < 250; v: most_frequent THEN shortest'};
my %calls = (
    'er.survive_table' => "CALL er.survive_table('wide', 'kept', 'k', $rules, 'i DESC'); SELECT i, left(v, 1) FROM kept",
    'er.survive' => "SELECT (s).i, left((s).v, 1) FROM (SELECT er.survive(w, $rules) s FROM expanded w) t");
is_bounded($calls{$_}, '249|b', $_) for sort keys %calls;

# Each entity is one cluster of about 100 MB: its records, the characters in a value, and its child rows.
my %shapes = (many_records => [ 50_000, 2000, 0 ], wide_values => [ 200, 500_000, 0 ], many_children => [ 2, 2000, 50_000 ]);
for my $entity (sort keys %shapes) {
    my ($records, $width, $children) = @{ $shapes{$entity} };
    $node->sql(<<"SQL");
CREATE VIEW ${entity}_rows AS SELECT i AS id, 1 AS k, i AS n, rpad(i::text, $width, '.') AS v FROM generate_series(1, $records) i;
CREATE VIEW ${entity}_notes AS SELECT i AS id, 1 + i % 2 AS parent, i % 3 AS kind, rpad(i::text, $width, '.') AS v FROM generate_series(1, $children) i;
CALL er.create_entity('$entity', '${entity}_rows', exclude => 'id');
CALL er.add_source('$entity', 's', '${entity}_rows', 'id');
CALL er.add_match_rule('$entity', 'same_k', 'k', max_shared => $records);
CALL er.set_survivorship('$entity', 'n: max; v: most_frequent THEN latest(n)');
CALL er.add_dataset('$entity', 'note', '${entity}_notes', exclude => 'id, parent');
CALL er.add_source('$entity', 's', '${entity}_notes', 'id', dataset => 'note', parent_key => 'parent');
CALL er.stage('$entity');
CALL er.merge_records('$entity');
SQL
    is_bounded("CALL er.survive_records('$entity'); SELECT n, rtrim(v, '.'), (SELECT count(*) FROM $entity.golden_note) FROM $entity.golden",
        "$records|$records|$children", $entity);
}
is_bounded(q{SELECT count(*) FROM er.verify('wide_values')}, 0, 'wide values, verified');

# The child rows are now compared with published ones.
my $publish = q{CALL er.survive_records('many_children');};
is_bounded(qq{CALL er.add_check('many_children', 'first_kind', 'kind = 0', 'warn', phase => 'golden', dataset => 'note');
              $publish SELECT count(*), count(DISTINCT batch_id) FROM many_children.golden_note}, '50000|1', 'child rows, checked');
is($node->sql('SELECT count(*) FROM many_children.violations'), 33_334, 'all warnings of the cluster are listed');
is_bounded(qq{CALL er.set_survivorship('many_children', 'v: max', dataset => 'note', keep => 'best', group_by => 'kind');
              $publish SELECT string_agg(rtrim(v, '.'), ' ' ORDER BY kind) FROM many_children.golden_note},
    '9999 9997 9998', 'child rows, grouped');

$node->sql(<<'SQL');
CREATE TYPE pair AS (a bigint);
CREATE FUNCTION retyped(i int) RETURNS pair LANGUAGE plpgsql AS $$
DECLARE made pair;
BEGIN
    IF i = 3 THEN ALTER TYPE pair ALTER ATTRIBUTE a TYPE text; END IF;
    EXECUTE format('SELECT * FROM CAST(%L AS pair)', format('(%s)', i)) INTO made;
    RETURN made;
END $$;
SQL
for my $call (q{er.survive(retyped(i), '')}, 'er.most_frequent(retyped(i))', 'er.latest(ARRAY[retyped(i)], 1)') {
    like($node->error_of("SELECT $call FROM generate_series(1, 4) i"), qr/was altered while/, "$call sees its type change");
}

done_testing();
