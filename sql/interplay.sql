-- Where features meet.
\i test/support/hub.sql
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE firms (id text, title text);
CREATE TABLE a (id text, name text, employer text, code text, mood mood);
INSERT INTO firms VALUES ('f1', 'Acme'), ('f2', 'Bolt'), ('f3', 'Crest');
INSERT INTO a VALUES ('1', 'Ana', 'f1', '7', 'sad'), ('2', 'Bob', NULL, '8', 'sad');
CALL er.create_entity('firm', 'firms', 'id');
CALL er.add_source('firm', 'a', 'firms', 'id');
CALL er.run('firm');
CALL er.create_entity('party', 'a', 'id');
CALL er.add_source('party', 'a', 'a', 'id', load => 'delta');
CALL er.add_reference('party', 'works_at', 'employer', 'firm');
CALL er.run('party');
CREATE VIEW published AS SELECT global_id, name, employer, works_at_global_id FROM party.golden ORDER BY 1;

-- A reference's ID is that of the published key, also if a steward or a golden cleanser gave it, and follows merges.
CALL er.override('party', 1, 'employer', 'f2');
TABLE published;
CALL er.merge('firm', '{1, 2}', keep_id => 1);
CALL er.run('party');
TABLE published;
CALL er.add_cleanser('party', 'default_employer', 'employer', $$coalesce(employer, 'f3')$$, phase => 'golden');
CALL er.run('party');
TABLE published;
CALL er.merge('firm', '{1, 3}', keep_id => 1);
CALL er.reapply('party');
TABLE published;
CALL fails($$CALL er.add_column('party', 'works_at_global_id', 'text')$$);

-- A golden cleanser leaves a pinned value alone.
CALL er.add_cleanser('party', 'capitals', 'name', 'upper(name)', phase => 'golden');
CALL er.run('party');
CALL er.override('party', 1, 'name', 'Ana McKay');
SELECT name, source_key, rule FROM party.golden JOIN party.lineage USING (global_id) WHERE attribute = 'name' ORDER BY global_id;

-- A new type must hold the overrides too, even one that a newer hides.
CALL er.override('party', 1, 'code', 'none');
CALL er.override('party', 1, 'code', '9');
SELECT max(batch_id) AS last_batch FROM party.batches \gset
CALL er.prune_history('party', :last_batch);
CALL fails($$CALL er.add_column('party', 'code', 'int')$$);

-- An override that its type no longer holds is named, and a newer one mends it.
CALL er.override('party', 1, 'mood', 'glad');
ALTER TYPE mood RENAME VALUE 'glad' TO 'happy';
CALL fails($$CALL er.run('party', rebuild => true)$$);
CALL er.override('party', 1, 'mood', 'happy');
CALL er.run('party', rebuild => true);

-- A dropped attribute's values leave the rejects and the records as they came, and fill no later attribute of that name.
CALL er.add_cleanser('party', 'padded', 'code', $$'0' || code$$);
CALL er.add_check('party', 'no_cy', $$name <> 'Cy'$$);
INSERT INTO a VALUES ('3', 'Cy', NULL, '6', 'sad');
CALL er.run('party');
TRUNCATE a;
CALL er.drop_rule('party', 'padded');
CALL er.drop_column('party', 'code');
SELECT source_key, source_row FROM party.rejects;
CALL er.add_column('party', 'code', 'text');
CALL er.drop_rule('party', 'no_cy');
CALL er.run('party');
SELECT source_key, name, code FROM party.records ORDER BY 1;
SELECT count(*) AS problems FROM er.verify('party');

-- Dropping a match rule from a variant spares the cleanser of that name, which all rulesets share.
CALL er.add_match_rule('party', 'capitals', 'name');
CALL er.copy_ruleset('party', 'default', 'variant');
CALL er.drop_rule('party', 'capitals', ruleset => 'variant');
CALL er.run('party');
SELECT name FROM party.golden WHERE global_id = 2;

-- Errors name their cause.
CALL fails($$CALL er.add_source('party', 'b', 'firms', 'id', mapping => '*, title AS name')$$);
CALL fails($$CALL er.add_check('party', 'known', 'employer IN (SELECT id FROM firms)')$$);
CALL er.add_match_rule('party', 'odd', 'mood', condition => 'a.name::int = b.name::int');
CALL fails($$CALL er.run('party')$$);
CALL clean_up();
