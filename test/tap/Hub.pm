# A test server whose methods work in database postgres, with the fixtures of test/fixtures.
package Hub;

use strict;
use warnings;
use parent 'PostgreSQL::Test::Cluster';
use IPC::Run;
use Time::HiRes qw(usleep);

# Options: settings (text for postgresql.conf), init and new (arguments for those methods of the parent).
sub launch {
    my ($class, $name, %options) = @_;
    my $self = bless PostgreSQL::Test::Cluster->new($name, @{ $options{new} // [] }), $class;
    $self->init(extra => [ '--encoding=UTF8', '--locale=C' ], @{ $options{init} // [] });
    $self->append_conf('postgresql.conf', "log_statement = none\nautovacuum = off\nclient_min_messages = warning\n"
          . "shared_buffers = 32MB\n" . ($options{settings} // ''));
    $self->start;
    return $self;
}

sub sql {
    my ($self, $sql) = @_;
    return $self->safe_psql('postgres', $sql);
}

# What the statements print on failing; nothing if they don't.
sub error_of {
    my ($self, $sql) = @_;
    my ($status, undef, $error) = $self->psql('postgres', $sql);
    return $status == 0 ? '' : $error;
}

sub has_extension {
    my ($self, $name) = @_;
    return $self->sql("SELECT count(*) FROM pg_available_extensions WHERE name = '$name'");
}

# The psql commands that play these fixtures.
sub fixtures {
    my @names = @_;
    return join '', map { "\\i test/fixtures/$_.sql\n" } @names;
}

# Installs the extension, and makes sources of that many people, the entities, and the fixtures named.
sub fill {
    my ($self, $people, @more) = @_;
    $self->sql("CREATE EXTENSION IF NOT EXISTS er_extension;\n\\set people $people\n" . fixtures('digests', 'sources', 'entities', @more));
    return $self;
}

# Every stored row of the fixtures, but for the tables that the pattern matches.
sub stored {
    my ($self, $except) = @_;
    $except //= '';
    return $self->sql("SELECT digest.tables(name, '$except') FROM unnest('{party, contract, landing}'::text[]) name");
}

sub faults {
    my ($self) = @_;
    return $self->sql("SELECT * FROM er.verify('party') UNION ALL SELECT * FROM er.verify('contract')");
}

# Statements for a copy and its original alike. They lean on all that an entity stores, and print the outcome.
sub carry_on {
    return fixtures('next_day') . <<'SQL';
CALL er.run_group('nightly', '2024-04-01');
SELECT digest.published();
SELECT max(request_id) AS request, max(review_id) AS review FROM party.requests, party.reviews WHERE status = 'pending' \gset
CALL er.approve('party', :request);
CALL er.review('party', :review, true);
CALL er.run_group('nightly', '2024-04-02');
SELECT digest.published();
SELECT * FROM contract.golden ORDER BY global_id;
SELECT * FROM party.changes_since(0) ORDER BY batch_id, relation, global_id;
CALL er.rollback('party', 1, force => true);
SELECT digest.published();
SQL
}

# Waits for a query to print something, and returns that.
sub await {
    my ($self, $query) = @_;
    my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;
    while (time < $deadline) {
        my ($status, $result) = $self->psql('postgres', $query);
        return $result if $status == 0 && $result ne '';
        usleep(10_000);
    }
    die "no result from: $query\n";
}

# Starts a statement in a session of its own. The function returned waits for its end, and gives its error.
sub spawn {
    my ($self, $sql) = @_;
    my ($output, $error) = ('', '');
    my $psql = IPC::Run::start([ 'psql', '-XAtq', '-d', $self->connstr('postgres'), '-c', $sql ], '>', \$output, '2>', \$error);
    return sub { $psql->finish; return $error };
}

1;
