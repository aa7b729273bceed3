# Sources on another server, through postgres_fdw.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Hub;

my $remote = Hub->launch('remote');
plan skip_all => 'postgres_fdw is not installed' if !$remote->has_extension('postgres_fdw');
$remote->fill(40);

my $hub = Hub->launch('hub');
$hub->sql("\\set people 0\n" . Hub::fixtures('digests', 'sources') . <<"SQL" . Hub::fixtures('entities'));
CREATE EXTENSION er_extension;
CREATE EXTENSION postgres_fdw;
CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '${\ $remote->host}', port '${\ $remote->port}', dbname 'postgres');
CREATE USER MAPPING FOR CURRENT_USER SERVER remote;
DROP TABLE landing.crm, landing.web, landing.addresses, landing.pairs, landing.contracts;
IMPORT FOREIGN SCHEMA landing EXCEPT (hook_calls) FROM SERVER remote INTO landing;
SQL

my $run = "CALL er.run_group('nightly', '2024-04-01'); SELECT digest.published(); SELECT * FROM contract.golden ORDER BY 1";
is($hub->sql($run), $remote->sql($run), 'a first load from foreign tables is that from local ones');
$hub->sql('CREATE TABLE yesterday AS TABLE landing.crm');
$remote->sql(Hub::fixtures('next_day'));
is($hub->sql($run), $remote->sql($run), 'and so is the next day');
is($hub->sql("SELECT change, count(*) FROM er.diff('yesterday', 'landing.crm', 'id') GROUP BY 1 ORDER BY 1"),
    "delete|1\ninsert|10\nupdate|12", 'er.diff reads a foreign table');

my $before = $hub->stored('batches');
$remote->stop;
like($hub->error_of("CALL er.run('party')"), qr/could not connect to server "remote"/, 'a server that is down stops the run');
is($hub->stored('batches'), $before, 'and deletes nobody');

done_testing();
