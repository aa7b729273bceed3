# A client's or a role's value of a setting does not count, even before the setting's library is loaded.
use strict;
use warnings;
use Test::More;
use Hub;

my $server = Hub->launch('settings');
$server->sql(<<'SQL');
CREATE EXTENSION IF NOT EXISTS er_extension;
CREATE SCHEMA shop;
CREATE EXTENSION pg_trgm SCHEMA shop;
CREATE TABLE shop.staff (id, name) AS VALUES (1, 'Jonathan Smith'), (2, 'Jon Smith');
CALL er.create_entity('clerk', 'shop.staff', exclude => 'id');
CALL er.add_source('clerk', 'shop', 'shop.staff', key => 'id');
CALL er.add_match_rule('clerk', 'alike', 'source_name', condition => 'a.name OPERATOR(shop.%) b.name');
ALTER ROLE CURRENT_USER SET pg_trgm.similarity_threshold = 0.9;
SQL
my $clerks = "CALL er.run('clerk'); SELECT count(*) FROM clerk.golden";
is($server->sql($clerks), 1, 'the default holds against the role');
$server->sql("LOAD 'pg_trgm'; ALTER SYSTEM SET pg_trgm.similarity_threshold = 0.8");
$server->restart;
is($server->sql("SET pg_trgm.similarity_threshold = 0.1; $clerks"), 2, 'and the value of the server against the session');

done_testing();
