#include <sstream>

#include "bench/jobs.h"

namespace er::test {

// Splink starts with its data in memory and ends with clusters, so our side of that row is er.merge_records.
void fuzzy_job(Database& database) {
  land(database, "day1");
  database.run(R"(
    CALL bench.create_unmatched('party', 'w');
    CALL er.add_fuzzy_rule('party', 'alike', compare => 'first_name: name, last_name: name, dob: date, tax_id: code, '
                                                        'email: email, phone: phone, street: text, zip: exact'))");
  const Cost staging = time_once("CALL er.stage('party')");
  const Cost matching = time_once("CALL er.merge_records('party')");
  const Cost surviving = time_once("CALL er.survive_records('party')");
  note(concat("Pairwise F1: ", std::to_string(database.number("SELECT bench.f1('party')"))));

  if (succeeds("python3 -c 'import splink'")) {
    psql("\\copy w.day1 TO 'build/bench_data/day1.csv' CSV HEADER");
    Cost splink;
    std::string f1;
    std::istringstream(shell("python3 test/bench/splink_peer.py build/bench_data/day1.csv", &splink)) >>
        splink.seconds >> f1;
    note("Splink's, at the best of three thresholds: " + f1);
    report("fuzzy: train, score, cluster", matching, "Splink", splink, {2});
  } else {
    note(concat("python3 has no Splink. Training, scoring and clustering took ", std::to_string(matching.seconds),
                " s."));
  }

  land(database, "day2");
  const Cost first{staging.seconds + matching.seconds + surviving.seconds, 0, matching.peak_mb};
  report("fuzzy: 1% changed", time_once("CALL er.run('party')"), "first load", first, {5});
}

}  // namespace er::test
