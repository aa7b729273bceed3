# Two stewards on one request, and a steward against a run. Records 1 and 2 wait to be merged, as request 1.

setup
{
  SET client_min_messages = warning;
  CREATE TABLE people (id integer, email text, city text);
  INSERT INTO people VALUES (1, 'a', 'Porto'), (2, 'b', 'Leeds'), (3, 'c', 'Lyon');
  CALL er.create_entity('party', 'people', exclude => 'id');
  CALL er.add_source('party', 'crm', 'people', key => 'id');
  CALL er.add_match_rule('party', 'same_email', keys => 'email');
  CALL er.run('party');
  UPDATE party.guid_policy SET manual_approval = true WHERE action = 'merge';
  UPDATE people SET email = 'a' WHERE id = 2;
  CALL er.run('party');
  CREATE VIEW clusters AS
  SELECT string_agg(source_key, '+' ORDER BY source_key) AS records, min(city) AS city
  FROM party.xref JOIN party.golden USING (global_id) GROUP BY global_id ORDER BY 1;
}

teardown { DROP SCHEMA party CASCADE; DROP TABLE people; }

session ann
setup { SET client_min_messages = warning; }
step ann_begins { BEGIN; }
step ann_looks_once { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT status FROM party.requests; }
step ann_approves { CALL er.approve('party', 1); }
step ann_commits { COMMIT; }
step ann_aborts { ROLLBACK; }

session bob
setup { SET client_min_messages = warning; }
step bob_approves { CALL er.approve('party', 1); }
step bob_rejects { CALL er.reject('party', 1); }

session job
setup { SET client_min_messages = warning; }
step job_begins { BEGIN; }
step third_joins { UPDATE people SET email = 'a' WHERE id = 3; }
step second_moves { UPDATE people SET city = 'York' WHERE id = 2; }
step job_runs { CALL er.run('party'); }
step job_queues { CALL er.run('party', wait => '1 hour'); }
step job_tries { DO $$ BEGIN CALL er.run('party'); EXCEPTION WHEN lock_not_available THEN RAISE 'the entity is busy'; END $$; }
step job_commits { COMMIT; }
step outcome { TABLE clusters; SELECT request_id, status FROM party.requests ORDER BY 1; SELECT * FROM er.verify('party'); }

# The second steward waits, and then finds the request settled, or still open if the first gave up.
permutation ann_begins ann_approves bob_approves ann_commits outcome
permutation ann_begins ann_approves bob_rejects ann_commits outcome
permutation ann_begins ann_approves bob_rejects ann_aborts outcome

# A steward whose snapshot is older than another's answer must start again.
permutation ann_looks_once bob_rejects ann_approves ann_aborts outcome

# A steward waits for a run, and cannot approve what it has superseded. A request that it left alone still stands.
permutation third_joins job_begins job_runs ann_approves job_commits outcome
permutation second_moves job_begins job_runs ann_approves job_commits outcome

# A run fails at once, or queues and builds on the steward's answer.
permutation third_joins ann_begins ann_approves job_tries job_queues ann_commits outcome
