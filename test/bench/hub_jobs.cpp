#include <algorithm>

#include "bench/jobs.h"

namespace er::test {
namespace {

constexpr const char* run_party = "CALL er.run('party')";
constexpr size_t samples = 21;

void load_small_hub(Database& database) {
  database.run("CALL bench.create_hub('small', landing => 'few')");
  database.run("CALL er.run('small')");
}

// Batches of one delta row each, which brings a known person a new phone number.
std::vector<Cost> delta_batches(Database& database, const std::string& entity, size_t count) {
  database.run("DROP TABLE IF EXISTS few.feed; CREATE TABLE few.feed (LIKE few.crm)");
  database.run(concat("CALL er.add_source('", entity, "', 'feed', 'few.feed', key => 'id', load => 'delta')"));
  database.run(concat("CALL er.run('", entity, "')"));
  std::vector<Cost> costs;
  for (size_t i = 0; i < count; ++i) {
    database.run(concat("TRUNCATE few.feed; INSERT INTO few.feed (id, tax_id, phone, updated_at) SELECT id, tax_id, ",
                        "'new', '2100-01-01' FROM few.crm WHERE tax_id IS NOT NULL ORDER BY id OFFSET ", i,
                        " LIMIT 1"));
    costs.push_back(time_in(database, concat("CALL er.run('", entity, "', sources => 'feed')")));
  }
  expect_no_differences(database,
                        concat("count(DISTINCT global_id) - (SELECT count(*) FROM ", entity,
                               ".golden WHERE phone = 'new') FROM ", entity, ".xref WHERE source_name = 'feed'"));
  return costs;
}

Cost steward_merges(Database& database, const std::string& entity) {
  const std::vector<Row> ids = database.run(concat("SELECT global_id FROM ", entity, ".golden LIMIT ", 2 * samples));
  const auto before = static_cast<size_t>(database.number(concat("SELECT count(*) FROM ", entity, ".golden")));
  std::vector<Cost> costs;
  for (size_t i = 0; i + 1 < ids.size(); i += 2) {
    costs.push_back(
        time_in(database, concat("CALL er.merge('", entity, "', '{", *ids[i][0], ",", *ids[i + 1][0], "}')")));
  }
  expect_no_differences(database, concat("count(*) - ", before - samples, " FROM ", entity, ".golden"));
  return median(costs);
}

// A run that links `count` loose records in groups of `group`. Merging needs approval, or does not.
Cost merge_crowd(Database& database, long count, long group, bool approval) {
  database.run(concat("DROP TABLE IF EXISTS w.crowd; CREATE TABLE w.crowd AS SELECT i AS id, i AS a, i AS b ",
                      "FROM generate_series(0, ", count - 1, ") i"));
  database.run("CALL er.create_entity('crowd', 'w.crowd', exclude => 'id')");
  database.run("CALL er.add_source('crowd', 'all', 'w.crowd', key => 'id')");
  database.run("CALL er.add_match_rule('crowd', 'a', 'a'); CALL er.add_match_rule('crowd', 'b', 'b')");
  if (approval) database.run("UPDATE crowd.guid_policy SET manual_approval = true WHERE action = 'merge'");
  database.run("CALL er.run('crowd')");
  database.run(concat("UPDATE w.crowd SET a = id / 2, b = id / ", group, " + (id + 1) / 2"));
  const Cost cost = time_once("CALL er.run('crowd')");
  expect_no_differences(database,
                        concat("count(*) - ", count / group, " FROM crowd.", approval ? "requests" : "golden"));
  database.run("CALL er.drop_entity('crowd')");
  return cost;
}

}  // namespace

void land(Database& database, const std::string& day) {
  database.run(concat("CALL w.land('", day, "')"));
  database.run("VACUUM ANALYZE w.crm, w.billing, w.web");
}

Cost load_hub(Database& database) {
  land(database, "day1");
  database.run("CALL bench.create_hub('party')");
  return time_once(run_party);
}

void hub_job(Database& database) {
  // The first time, a new server also pays for its WAL files and for touching its buffers.
  for (const char* job : {"first load", "first load, once more"}) {
    const Cost first = load_hub(database);
    report(job, first, "SQL", time_once("CALL plain.load()"), {3});
    database.run("CHECKPOINT");
  }
  expect_no_differences(database, "bench.hub_differences()");
  land(database, "day2");
  const Cost changed = time_once(run_party);
  report("full snapshot, 1% changed", changed, "SQL", time_once("CALL plain.refresh()"), {2.5});
  report("full snapshot, unchanged", time_best(run_party), "SQL", time_best("CALL plain.refresh()"), {3});
  expect_no_differences(database, "bench.hub_differences()");
}

void rollback_job(Database& database) {
  const Cost first = load_hub(database);
  database.run("CREATE TEMP TABLE first_golden AS TABLE party.golden");
  land(database, "day2");
  const Cost changed = time_once(run_party);
  report("rollback of 1%", time_once("CALL er.rollback('party')"), "that batch", changed, {0.5});
  expect_no_differences(database, R"(bench.row_differences('(SELECT to_jsonb(g) - ''batch_id'' FROM party.golden g)',
                                                           '(SELECT to_jsonb(g) - ''batch_id'' FROM first_golden g)'))");
  report("rollback of the first load", time_once("CALL er.rollback('party')"), "that batch", first, {0.5});
  expect_no_differences(database, "count(*) FROM party.golden");
}

void delta_job(Database& database) {
  load_hub(database);
  load_small_hub(database);
  const Cost small = median(delta_batches(database, "small", samples));
  report("one-record delta batch", median(delta_batches(database, "party", samples)), "at 10k records", small, {0.5});
}

void series_job(Database& database) {
  load_hub(database);
  const std::vector<Cost> costs = delta_batches(database, "party", 200);
  report("delta batches 191 to 200", median({costs.end() - 10, costs.end()}), "batches 2 to 11",
         median({costs.begin() + 1, costs.begin() + 11}), {0.8});
}

void steward_job(Database& database) {
  load_hub(database);
  load_small_hub(database);
  const Cost small = steward_merges(database, "small");
  report("er.merge", steward_merges(database, "party"), "at 10k records", small, {0.5});
}

// Ten times the work may take thirteen times as long.
void crowd_job(Database& database) {
  const long count = record_count() / 200 * 2;
  const Cost chain = merge_crowd(database, count, count, false);
  report(concat("one cluster of ", count * 10), merge_crowd(database, count * 10, count * 10, false), "a tenth of it",
         chain, {1 / 13.0});
  const Cost requests = merge_crowd(database, count * 2, 2, true);
  report(concat(count * 10, " requests"), merge_crowd(database, count * 20, 2, true), "a tenth of them", requests,
         {1 / 13.0});
}

// statement_timeout cancels a first load at ten points. The row is the longest wait for the error.
void cancel_job(Database& database) {
  const Cost whole = load_hub(database);
  database.run("CALL bench.create_hub('party')");
  Cost longest;
  for (int tenth = 0; tenth < 10; ++tenth) {
    const int after_ms = static_cast<int>(whole.seconds * (tenth + 0.5) * 100) + 1;
    database.run(concat("BEGIN; SET LOCAL statement_timeout = ", after_ms));
    const double start = now();
    try {
      database.run(run_party);
    } catch (const SqlError& error) {
      if (error.sqlstate != "57014") throw;
      longest.seconds = std::max(longest.seconds, now() - start - after_ms / 1e3);
    }
    database.run("ROLLBACK");
  }
  longest.peak_mb = time_in(database, "SELECT").peak_mb;
  report("cancelling a first load", longest, "one second", {.seconds = 1}, {1});
}

}  // namespace er::test
