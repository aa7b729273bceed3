# A database that the last release filled is updated in place, and carries on. scripts/run_tap.sh builds that release.
use strict;
use warnings;
use File::Basename qw(dirname);
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

plan skip_all => 'the last release is not in the git history' if !$ENV{RELEASED_BINDIR};

my $node = Hub->launch('updated', new => [ install_path => dirname($ENV{RELEASED_BINDIR}) ]);
$node->sql("\\cd released\nCREATE EXTENSION er_extension;\n\\set people 40\n" . Hub::fixtures(qw(digests sources entities history)));
$node->sql(<<'SQL');
CREATE ROLE sam;
CALL er.grant_access('party', 'sam', 'steward');
CREATE TABLE names AS SELECT unnest('{Zoë, ZOE, Ann}'::text[]) AS name;
CREATE INDEX ON names (er.fold(name));
CREATE VIEW spellings AS SELECT er.fold(name), er.longest(name), er.most_frequent(name) FROM names GROUP BY 1 ORDER BY 1;
CREATE VIEW known AS SELECT entity, step FROM er.entities LEFT JOIN er.progress USING (entity) ORDER BY 1;
SQL

# The extension's objects, each with its definition, comment and privileges.
my $catalog = <<'SQL';
SELECT pg_describe_object(classid, objid, 0), (SELECT description FROM pg_description WHERE (classoid, objoid, objsubid) = (classid, objid, 0)),
       (SELECT (CASE WHEN prokind = 'a' THEN (pg_get_function_arguments(oid), prorettype::regtype, proparallel)::text
                     ELSE pg_get_functiondef(oid) END, proacl) FROM pg_proc WHERE (tableoid, oid) = (classid, objid)),
       (SELECT a FROM pg_aggregate a WHERE classid = 'pg_proc'::regclass AND aggfnoid = objid),
       (SELECT (pg_get_viewdef(oid), reloptions, relacl) FROM pg_class WHERE (tableoid, oid) = (classid, objid)),
       (SELECT nspacl FROM pg_namespace WHERE (tableoid, oid) = (classid, objid)),
       (SELECT (evtevent, evtfoid::regproc, evtenabled, evttags) FROM pg_event_trigger WHERE (tableoid, oid) = (classid, objid))
FROM pg_depend WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'er_extension') ORDER BY 1
SQL
my $c_functions = <<'SQL';
SELECT prosrc, oidvectortypes(proargtypes), pg_get_function_result(oid), proisstrict FROM pg_proc WHERE probin LIKE '%er_extension'
SQL
my $reads = <<'SQL';
TABLE spellings;
TABLE known;
SELECT digest.published();
SELECT source_name, source_key, global_id FROM party.xref ORDER BY 1, 2;
SELECT global_id FROM party.golden_as_of(1) ORDER BY 1;
SELECT batch_id, relation, global_id FROM party.changes_since(0) ORDER BY 1, 2, 3;
SQL
my $next_ids = "BEGIN;\n\\i released/test/fixtures/next_day.sql\nCALL er.run_group('nightly', '2024-04-01');
                SELECT source_name, source_key, global_id FROM party.xref ORDER BY 1, 2; ROLLBACK;";

# Privileges are changed in a database of their own, so that the first can be compared with a fresh one.
my $privileges = <<'SQL';
SELECT oid::regprocedure::text, proacl FROM pg_proc WHERE pronamespace = 'er'::regnamespace AND proacl IS NOT NULL
UNION ALL SELECT relname, relacl FROM pg_class WHERE relname = 'progress' ORDER BY 1
SQL
$node->sql('CREATE DATABASE locked; CREATE DATABASE fresh');
my $old_privileges = $node->safe_psql('locked', <<"SQL");
CREATE EXTENSION er_extension;
REVOKE ALL ON ALL ROUTINES IN SCHEMA er FROM PUBLIC;
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA er TO sam;
REVOKE ALL ON er.progress FROM PUBLIC;
$privileges
SQL
my @old_functions = split /\n/, $node->sql($c_functions);
my $old_reads = $node->sql($reads);

# The old release's next day is played in a copy, since a rollback does not give back the IDs that it drew.
$node->safe_psql('fresh', 'CREATE DATABASE copy TEMPLATE postgres');
my $old_next_ids = $node->safe_psql('copy', $next_ids);

system_or_bail('cp', '-R', '--remove-destination', 'new_files/.', 'installation');

subtest 'before the update' => sub {
    is($node->sql($reads), $old_reads, 'the toolbox works, and entities can be read');
    for my $call ("CALL er.run('party')", "CALL er.run_group('nightly')", "CALL er.migrate('party')", "CALL er.rollback('party')",
        "CALL er.create_entity('other', 'names')", "CALL er.add_column('party', 'x', 'text')", "CALL er.merge('party', '{1, 2}')",
        "CALL er.erase('party', 1)", "SELECT er.verify('party')", "SELECT er.explain('party', 1)", "SELECT er.report('party')")
    {
        like($node->error_of($call), qr/HINT: +Run ALTER EXTENSION er_extension UPDATE/, $call);
    }
};

$node->safe_psql($_, 'ALTER EXTENSION er_extension UPDATE') for qw(postgres locked);
$node->safe_psql('fresh', 'CREATE EXTENSION er_extension');
is_deeply([ split /\n/, $node->sql($catalog) ], [ split /\n/, $node->safe_psql('fresh', $catalog) ],
    'the extension is as if freshly installed: else add to the script in src/updates');
is($node->safe_psql('locked', $privileges), $old_privileges, 'privileges are as the administrator left them');
is($node->sql($reads), $old_reads, "users' views and the entities' functions work");
is($node->error_of('BEGIN; UPDATE party.guid_policy SET action = action; ROLLBACK'), '', "and so does the entities' trigger");

# Until the update, the old declarations call the new library. It would read arguments that they do not pass.
my %is_declared = map { ($_ => 1, (split /\|/)[0] => 1) } split /\n/, $node->sql($c_functions);
is(join("\n", grep { $is_declared{ (split /\|/)[0] } && !$is_declared{$_} && !/^er_configure\|/ } @old_functions), '',
    'a C function whose arguments or result have changed has a new symbol');

$node->sql("CALL er.migrate('party'); CALL er.migrate('contract')");
is($node->sql($reads), $old_reads, 'migrating changes nothing that is published');
is($node->faults, '', 'er.verify finds nothing');
is($node->sql("SET ROLE sam; SELECT count(*) > 0 FROM er.explain('party', 1)"), 't', 'the steward is still one');
is($node->sql($next_ids), $old_next_ids, 'the next day gives the IDs that the old release gives');
$node->sql(Hub::carry_on());
is($node->faults, '', 'it takes decisions, and rolls back to its first batch');

done_testing();
