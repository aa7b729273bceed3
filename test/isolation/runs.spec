# A run against readers, a loader, another run and a change of configuration.

setup
{
  SET client_min_messages = warning;
  CREATE TABLE people (id integer, email text, city text);
  INSERT INTO people VALUES (1, 'a', 'Porto'), (2, 'b', 'Leeds'), (3, 'c', 'Lyon');
  CALL er.create_entity('party', 'people', exclude => 'id');
  CALL er.add_source('party', 'crm', 'people', key => 'id');
  CALL er.add_match_rule('party', 'same_email', keys => 'email');
  CALL er.run('party');
  CREATE TABLE more_people (LIKE people);
  CALL er.add_source('party', 'web', 'more_people', key => 'id');
  CREATE VIEW clusters AS
  SELECT string_agg(source_key, '+' ORDER BY source_key) AS records, min(city) AS city
  FROM party.xref JOIN party.golden USING (global_id) GROUP BY global_id ORDER BY 1;
}

teardown { DROP SCHEMA party CASCADE; DROP TABLE people, more_people; }

session job
setup { SET client_min_messages = warning; UPDATE people SET email = 'a' WHERE id = 2; }
step job_begins { BEGIN; }
step job_runs { CALL er.run('party'); }
step job_undoes_all { CALL er.rollback('party', 0); }
step job_commits { COMMIT; }

session other
setup { SET client_min_messages = warning; }
step other_queues { CALL er.run('party', wait => '1 hour'); }
step other_adds_rule { CALL er.add_match_rule('party', 'same_city', keys => 'city'); }
step other_holds_records { BEGIN; LOCK party.er_records IN SHARE MODE; }
step other_commits { COMMIT; }

session loader
step loader_empties { BEGIN; TRUNCATE people; }
step loader_fills { INSERT INTO people VALUES (1, 'a', 'Porto'), (4, 'd', 'Oslo'); COMMIT; }
step loader_adds { INSERT INTO people VALUES (5, 'e', 'Bern'); INSERT INTO more_people VALUES (6, 'e', 'Bern'); }
step loader_truncates { TRUNCATE more_people; }

session reader
step reads { TABLE clusters; SELECT count(*) AS faults FROM er.verify('party'); }
step reads_the_rest {
  SELECT (SELECT count(*) FROM party.records) AS records, (SELECT max(batch_id) FROM party.changes_since(0)) AS last_change,
         (SELECT count(*) FROM party.golden_as_of(1)) AS as_of, (SELECT count(*) FROM er.explain('party', 1) WHERE kind = 'member') AS members;
}
step reads_log { SELECT batch_id, status, changed FROM party.batches ORDER BY 1; }
step reads_progress { SELECT entity, step FROM er.progress; }

# Readers never wait, and see nothing of a batch before all of it.
permutation job_begins job_runs reads reads_the_rest job_commits reads reads_the_rest
permutation job_begins job_undoes_all reads reads_the_rest job_commits reads

# A second run queues, and finds nothing left to do. Configuration waits too.
permutation job_begins job_runs other_queues job_commits reads_log
permutation job_begins job_runs other_adds_rule job_commits

# A run waits for a loader that has emptied its table, and reads what it then holds.
permutation loader_empties job_runs reads_progress loader_fills reads

# What a loader adds during a run is left for the next, in every source; and TRUNCATE waits.
permutation other_holds_records job_runs loader_adds other_commits reads job_runs reads
permutation other_holds_records job_runs loader_truncates(job_runs) other_commits reads
