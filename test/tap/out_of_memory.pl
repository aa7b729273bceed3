# Wherever memory runs out, on whichever thread: the error is 53200, the server stays up, and the session carries on.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

plan skip_all => 'it needs Linux and prlimit' if !grep { -x "$_/prlimit" } split /:/, $ENV{PATH};
plan skip_all => 'the sanitizers need an unlimited address space' if $ENV{ASAN_OPTIONS};

my $node = Hub->launch('memory', settings => "er.threads = 4\njit = off");
$node->sql(<<'SQL');
CREATE EXTENSION er_extension;
CREATE TABLE people AS
SELECT id, 'Zoë ' || translate(left(md5((id / 2)::text), 12), '0123456789', 'áéíóúñçßøł') AS name,
       'Ünal' || id / 2 || '@example.org' AS email
FROM generate_series(1, 5000) id;
CALL er.create_entity('person', 'people', exclude => 'id');
CALL er.add_source('person', 'people', 'people', key => 'id');
CALL er.add_fuzzy_rule('person', 'alike', 'name: name, email: email');
SQL

# Plays the statements in a new session that may grow by only so much, and then again without a limit. Each time gives
# the SQLSTATE and the result.
sub play_capped {
    my ($statements, $kilobytes) = @_;
    my (undef, $output) = $node->psql('postgres', <<"SQL", on_error_stop => 0);
LOAD 'er_extension';
SELECT pg_backend_pid() AS pid, 1024 * ($kilobytes + substring(pg_read_file('/proc/self/status') FROM 'VmSize:\\s*(\\d+)')::bigint) AS cap \\gset
\\set capped `prlimit --pid :pid --as=:cap:`
BEGIN;
$statements;
\\set lifted `prlimit --pid :pid --as=unlimited:`
ROLLBACK;
\\echo :LAST_ERROR_SQLSTATE
BEGIN;
$statements;
ROLLBACK;
SQL
    return $output;
}

# The caps must lead from failure to success.
sub sweep {
    my ($name, $statements, @caps) = @_;
    my $expected = $node->sql("BEGIN; $statements; ROLLBACK");
    my %outcomes = ("53200\n$expected" => 'out of memory', "$expected\n00000\n$expected" => 'right');
    my %seen;
    for my $cap (@caps) {
        my $output = play_capped($statements, $cap);
        $seen{ $outcomes{$output} // "at $cap kB: $output" } = 1;
    }
    return is(join(', ', sort keys %seen), 'out of memory, right', $name);
}

# The caps reach past the stacks of three threads, at 8 MB each.
my $run = q{CALL er.run('person') \; SELECT count(DISTINCT global_id), sum(global_id - min) FROM person.xref, (SELECT min(global_id) FROM person.xref) first};
sweep('a run with a fuzzy rule', $run, (map { 256 * $_ } 1 .. 8), (map { 1536 * $_ } 2 .. 20), 1_000_000);
sweep('cleansing', q{SELECT md5(string_agg(er.fold(repeat(name, 30)) || er.clean_email(email), '')) FROM people WHERE id < 50},
    (map { 128 * $_ } 1 .. 8), (map { 1024 * $_ } 2 .. 10), 1_000_000);
unlike(slurp_file($node->logfile), qr/terminated by signal|exited with exit code|thread-local/, 'no process has died');

# A sweep seldom hits the moment at which a thread first uses such storage.
my $library = $node->sql("SELECT setting FROM pg_config WHERE name = 'PKGLIBDIR'") . '/er_extension.so';
my ($segments) = run_command([ 'readelf', '--segments', '--wide', $library ]);
ok($segments =~ /\bLOAD\b/ && $segments !~ /\bTLS\b/, 'the library has no thread-local storage');

done_testing();
