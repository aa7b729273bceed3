-- The match rules that the stored clusters reflect are kept beside the configured ones.
\i test/support/hub.sql
\pset tuples_only on
\pset format unaligned
CREATE TABLE people AS SELECT * FROM (VALUES (1, 'a', 'x'), (2, 'a', 'y'), (3, 'b', 'y')) person (id, email, phone);
CALL er.create_entity('party', 'people', exclude => 'id');
CALL er.add_source('party', 's', 'people', 'id');
CREATE FUNCTION in_effect() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT coalesce(string_agg(format('%s(%s)', ruleset || rule, keys), ' ' ORDER BY rule), 'none') FROM party.er_match_rules_in_effect);
END $$;

-- A rule takes effect with the merge that applies it.
CALL er.add_match_rule('party', 'first', 'email');
CALL er.stage('party');
SELECT in_effect();
CALL er.run('party');
SELECT in_effect(), ids();
CALL er.add_match_rule('party', 'first', 'phone');
CALL er.add_conflict_rule('party', 'second', 'phone');
CALL er.override('party', 1, 'email', 'c');
SELECT in_effect(), ids();
CALL er.run('party');
SELECT in_effect(), ids();
SELECT count(*) FROM (SELECT to_jsonb(r) - 'ruleset' FROM party.er_match_rules r
                      EXCEPT SELECT to_jsonb(r) - '{ruleset, batch_id}'::text[] FROM party.er_match_rules_in_effect r) differing;

-- A rollback brings back the rules of its clusters, and the next run applies the configured ones again.
CALL er.rollback('party');
SELECT in_effect(), ids();
CALL er.run('party');
SELECT in_effect();

-- A column may go while only a rule in effect names it.
CALL er.drop_rule('party', 'second');
CALL er.add_match_rule('party', 'first', 'email');
CALL er.drop_column('party', 'phone');
SELECT in_effect(), (SELECT count(*) FROM er.verify('party'));
CALL er.run('party');
SELECT in_effect(), (SELECT count(*) FROM er.verify('party'));
CALL er.drop_rule('party', 'first');
CALL er.run('party');
SELECT in_effect();

CALL er.drop_entity('party');
SELECT to_regnamespace('party') IS NULL;
CALL clean_up();
