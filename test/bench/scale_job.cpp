// The same work on all the records and on a tenth of them, and on all once more with little memory.
#include "bench/jobs.h"

namespace er::test {
namespace {

struct Work {
  std::string name;
  std::string before;
  std::string timed;
  std::string result;  // a relation
};

struct Outcome {
  Cost cost;
  std::string checksum;
};

// One source, as that takes the most memory.
const std::vector<Work> hub_work = {
    {"first load", R"(
       CALL er.create_entity('big', 'scale.day1', exclude => 'id');
       ALTER TABLE scale.day1 RENAME TO feed;
       CALL er.add_source('big', 'all', 'scale.feed', 'id');
       CALL er.add_match_rule('big', 'same_tax_id', 'tax_id');
       CALL er.add_match_rule('big', 'same_email', 'email');
       CALL er.add_match_rule('big', 'same_name_birth_zip', 'last_name, dob, zip');
       CALL er.set_survivorship('big', bench.rules()))",
     "CALL er.run('big')", "big.golden"},
    {"1% changed", "ALTER TABLE scale.feed RENAME TO day1; ALTER TABLE scale.day2 RENAME TO feed", "CALL er.run('big')",
     "big.golden"},
    {"rollback of it", "ALTER TABLE scale.feed RENAME TO day2", "CALL er.rollback('big')", "big.xref"},
};

constexpr const char* drop_result = "DROP TABLE IF EXISTS scale.result";

// Each can be repeated.
const std::vector<Work> toolbox_work = {
    {"er.survive_table", drop_result, "CALL er.survive_table('scale.day1', 'scale.result', 'person', bench.rules())",
     "scale.result"},
    {"er.diff", drop_result, "CREATE TABLE scale.result AS SELECT * FROM er.diff('scale.day1', 'scale.day2', 'id')",
     "scale.result"},
    {"er.components", drop_result,
     "CREATE TABLE scale.result AS SELECT * FROM er.components('SELECT member, -cluster FROM scale.members')",
     "scale.result"},
    {"er.reconcile", drop_result, "CREATE TABLE scale.result AS SELECT * FROM er.reconcile('TABLE scale.members')",
     "scale.result"},
    {"er.detect_hard_deletes", "DELETE FROM scale.day2 WHERE flag = 'D'",
     "CALL er.detect_hard_deletes('scale.day2', 'scale.day1', 'id', 'flag', 'D')",
     "(SELECT * FROM scale.day2 WHERE flag = 'D')"},
};

void make_tables(Database& database, long records) {
  database.run("DROP SCHEMA IF EXISTS scale CASCADE; CREATE SCHEMA scale");
  for (const char* day : {"day1", "day2"}) {
    database.run(concat("CREATE TABLE scale.", day, " AS SELECT *, NULL::text AS flag FROM w.", day, " WHERE person < ",
                        records, " * 0.45"));
  }
  database.run(
      "CREATE TABLE scale.members AS SELECT substr(id, 2)::bigint AS member, person + 1 + (hashtext(id) % 50 = 0)::int "
      "AS old_id, "
      "person + 1 AS cluster FROM scale.day1");
  database.run("VACUUM ANALYZE scale.day1, scale.day2, scale.members");
}

std::vector<Outcome> work_through(Database& database, const std::vector<Work>& all_work, const std::string& work_mem,
                                  bool repeats) {
  database.run("DROP SCHEMA IF EXISTS big CASCADE");
  database.run("DELETE FROM scale.day2 WHERE flag = 'D'");
  database.run(concat("ALTER ROLE CURRENT_USER SET er.work_mem = ", work_mem));
  std::vector<Outcome> outcomes;
  for (const Work& work : all_work) {
    database.run(work.before);
    database.run("CHECKPOINT");
    const Cost cost = repeats ? time_best(work.timed, work.before) : time_once(work.timed);
    outcomes.push_back(
        {cost, database.run(concat("SELECT sum(hash_record(r)) FROM ", work.result, " r"))[0][0].value()});
  }
  return outcomes;
}

void compare_sizes(Database& database, const std::vector<Work>& all_work, bool repeats) {
  make_tables(database, record_count() / 10);
  const std::vector<Outcome> tenth = work_through(database, all_work, "DEFAULT", repeats);
  make_tables(database, record_count());
  const std::vector<Outcome> lean = work_through(database, all_work, "'64MB'", false);
  const std::vector<Outcome> whole = work_through(database, all_work, "DEFAULT", repeats);
  database.run("DROP SCHEMA IF EXISTS scale, big CASCADE");

  for (size_t i = 0; i < all_work.size(); ++i) {
    report(all_work[i].name, whole[i].cost, "a tenth of it", tenth[i].cost, {1 / 13.0});
    report(all_work[i].name + ", 64MB", lean[i].cost, "512MB", whole[i].cost, {0.5});
    if (lean[i].checksum != whole[i].checksum) throw std::runtime_error(all_work[i].name + " differs with 64MB");
  }
}

}  // namespace

void scale_job(Database& database) { compare_sizes(database, hub_work, false); }
void toolbox_scale_job(Database& database) { compare_sizes(database, toolbox_work, true); }

}  // namespace er::test
