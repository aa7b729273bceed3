# Entities come back whole from every kind of dump, and from DROP EXTENSION, and carry on under the same IDs.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

my $folder = PostgreSQL::Test::Utils::tempdir;
my $original = Hub->launch('original')->fill(40, 'history');
my $roles = 'CREATE ROLE sam';
$original->sql("$roles; CALL er.grant_access('party', 'sam', 'steward')");
my $stored = $original->stored;

my @dump = ('pg_dump', '--no-sync', '-d', $original->connstr('postgres'));
system_or_bail(@dump, '-f', "$folder/plain.sql");
system_or_bail(@dump, '-f', "$folder/parallel", '-Fd', '-j2');
system_or_bail(@dump, '-f', "$folder/schemas.sql", '-n', 'party|contract|landing|digest');
my $outcome = $original->sql(Hub::carry_on());
like($outcome, qr/\|golden\|insert\|split\|/, 'the original carries on');

my $copy = Hub->launch('copy');
$copy->sql($roles);

sub is_restored {
    my ($name, $restore) = @_;
    $copy->safe_psql('template1', 'DROP DATABASE postgres; CREATE DATABASE postgres');
    $restore->();
    return subtest $name => sub {
        is($copy->stored, $stored, 'every row is back');
        is($copy->faults, '', 'er.verify finds nothing');
        is($copy->sql("SET ROLE sam; SELECT count(*) > 0 FROM er.explain('party', 1)"), 't', 'the steward is still one');
        like($copy->error_of("SET ROLE sam; CALL er.run('party')"), qr/permission denied/, 'and no more');
        is($copy->sql(Hub::carry_on()), $outcome, 'it carries on as the original did');
    };
}

is_restored('a plain dump', sub { $copy->sql("\\i $folder/plain.sql") });
is_restored('a parallel dump',
    sub { system_or_bail('pg_restore', '--exit-on-error', '-j2', '-d', $copy->connstr('postgres'), "$folder/parallel") });
is_restored('schemas restored before the extension', sub { $copy->sql($_) for "\\i $folder/schemas.sql", 'CREATE EXTENSION er_extension' });
is_restored('DROP EXTENSION', sub {
    $copy->sql("\\i $folder/plain.sql\nDROP EXTENSION er_extension");
    is($copy->sql('SELECT count(*) > 0 FROM party.golden JOIN party.lineage USING (global_id) JOIN party.changes USING (global_id)'),
        't', 'tables and views are readable without the extension');
    $copy->sql('CREATE EXTENSION er_extension');
});

# A restore gives an enum's values other numbers.
$original->sql(<<'SQL');
CREATE SCHEMA shop;
CREATE TYPE shop.size AS ENUM ('s', 'l');
ALTER TYPE shop.size ADD VALUE 'm' BEFORE 'l';
CREATE TABLE shop.shirts AS SELECT * FROM unnest('{1, 2, 3, 4, 5}'::int[], '{s, m, l, l, l}'::shop.size[]) shirt (id, size);
CALL er.create_entity('shirt', 'shop.shirts', exclude => 'id');
CALL er.add_source('shirt', 'shop', 'shop.shirts', key => 'id');
CALL er.add_match_rule('shirt', 'same_size', keys => 'size', max_shared => 2);
CREATE DOMAIN shop.fit AS varchar CHECK (VALUE IN ('slim', 'wide'));
CREATE FUNCTION shop.usual_fit(shop.size) RETURNS shop.fit IMMUTABLE LANGUAGE sql AS $$ SELECT 'slim' $$;
CALL er.add_column('shirt', 'fit', 'shop.fit');
CALL er.add_cleanser('shirt', 'fit', 'fit', 'shop.usual_fit(size)');
CALL er.run('shirt');
SQL
system_or_bail(@dump, '-f', "$folder/enum.sql", '-n', 'shop|shirt');
$copy->sql("\\i $folder/enum.sql");
is($copy->sql("CALL er.run('shirt'); SELECT max(batch_id) FROM shirt.er_applied WHERE subject !~ '^labels/'"), 1,
    'the stamps of types and functions survive');
is($copy->sql(<<'SQL'), "{1}\n{2,6}\n{3}\n{4}\n{5}", 'keys of an enum type still match');
SELECT * FROM er.verify('shirt');
INSERT INTO shop.shirts VALUES (6, 'm');
CALL er.run('shirt');
SELECT array_agg(source_key ORDER BY source_key) FROM shirt.xref GROUP BY global_id ORDER BY 1;
SQL

# Every release must open the dumps that earlier ones kept. scripts/keep_dump.sh makes them.
for my $kept (glob 'test/fixtures/kept/format_*.sql') {
    $copy->safe_psql('template1', 'DROP DATABASE postgres; CREATE DATABASE postgres');
    $copy->sql("\\i $kept");
    subtest $kept => sub {
        my $published = $copy->sql('SELECT digest.published()');
        is($copy->error_of("BEGIN; CALL er.run_group('nightly', '2024-03-03'); ROLLBACK"), '', "a group's run migrates it");
        is($copy->error_of("BEGIN; CALL er.reapply('contract, party', 'post'); ROLLBACK"), '', 'and so does a reapply');
        $copy->sql("CALL er.migrate('party'); CALL er.migrate('contract')");
        is($copy->faults, '', 'er.verify finds nothing');
        $copy->sql("CALL er.run_group('nightly', '2024-03-03')");
        is($copy->sql('SELECT digest.published()'), $published, 'a run of the same data changes nothing');
        $copy->sql(Hub::carry_on());
        is($copy->sql('SELECT digest.published(false)'), $original->sql('SELECT digest.published(false)'),
            'it carries on, and rolls back to its first batch');
        is($copy->faults, '', 'er.verify still finds nothing');

        my $shape = "SELECT table_name, column_name, udt_name FROM information_schema.columns WHERE table_schema = 'party' ORDER BY 1, 2";
        is($copy->sql($shape), $original->sql($shape), 'it has the columns of a new entity: else migrate it, or before a release run scripts/keep_dump.sh');
    };
}

done_testing();
