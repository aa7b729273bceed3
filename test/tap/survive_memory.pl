# A group that is far larger than er.work_mem spills, and survives as it would in memory.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

my $node = Hub->launch('survive_memory');
$node->sql(<<'SQL');
CREATE EXTENSION er_extension;
CREATE TABLE wide AS SELECT 1 AS k, i, repeat(chr(97 + i % 7), 500000 + i % 7) AS v FROM generate_series(1, 300) i;
CREATE VIEW expanded AS SELECT k, i, v || '' AS v FROM wide;
SQL

# Each value is 500 kB, so the group takes 150 MB. Of the letters, all but "a" come 43 times.
my $rules = q{'i: c.i > b.i AND c.i < 250; v: most_frequent THEN shortest'};
my %calls = (
    'er.survive_table' => "CALL er.survive_table('wide', 'kept', 'k', $rules, 'i DESC'); SELECT i, left(v, 1) FROM kept",
    'er.survive' => "SELECT (s).i, left((s).v, 1) FROM (SELECT er.survive(w, $rules) s FROM expanded w) t");
my $peak = q{SELECT substring(pg_read_file('/proc/self/status', 0, 10000, true) FROM 'VmHWM:\s*(\d+)')};
for my $call (sort keys %calls) {
    my ($before, $result, $after) = split /\n/, $node->sql("SET er.work_mem = '8MB'; $peak; $calls{$call}; $peak"), -1;
    is($result, '249|b', "$call chooses from a spilled group");
  SKIP: {
        skip 'the peak is unknown, or holds what a sanitizer keeps', 1 if !$before || $ENV{ASAN_OPTIONS};
        cmp_ok($after - $before, '<', 100_000, "$call does not hold the group");
    }
}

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
