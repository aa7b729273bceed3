#include "bench/jobs.h"

namespace er::test {
namespace {

Cost load_with_quality_rules(Database& database, const std::string& more_rules = "SELECT") {
  database.run("CALL bench.create_hub('party'); CALL bench.add_quality_rules('party')");
  database.run(more_rules);
  return time_once("CALL er.run('party')");
}

// A first load in which each party refers to the one before it, and the first is bad.
Cost consolidate_chain(Database& database, long length) {
  database.run(concat("DROP TABLE IF EXISTS w.chain; CREATE TABLE w.chain AS SELECT i AS id, nullif(i - 1, 0) AS ",
                      "related, i > 1 AS good FROM generate_series(1, ", length, ") i ORDER BY hashint8(i)"));
  database.run(R"(
    CALL er.create_entity('chain', 'w.chain', exclude => 'id');
    CALL er.add_source('chain', 'feed', 'w.chain', key => 'id');
    CALL er.add_check('chain', 'good', 'good');
    CALL er.add_reference('chain', 'relation', 'related', 'chain'))");
  const Cost cost = time_once("CALL er.run('chain', skip_guard => 'feed')");
  expect_no_differences(database, concat("count(*) - ", length, " FROM chain.rejects"));
  database.run("CALL er.drop_entity('chain')");
  return cost;
}

}  // namespace

void quality_job(Database& database) {
  const Cost bare = load_hub(database);
  const Cost checked = load_with_quality_rules(database);
  report("first load, ten quality rules", checked, "without them", bare, {0.8});
  expect_no_differences(database, concat("count(*) - ", record_count(), " FROM party.xref"));

  const Cost raising = load_with_quality_rules(
      database, "CALL er.add_check('party', 'raises', '1 / (hashtext(updated_at::text) % 100) IS NOT NULL')");
  report("first load, a rule raises on 1%", raising, "without that rule", checked, {0.5});
  expect_no_differences(database, concat("(count(*) NOT BETWEEN ", record_count() / 200, " AND ", record_count() / 50,
                                         ")::int FROM party.rejects"));
}

// The new rule changes one record in ten.
void reapply_job(Database& database) {
  const auto reapply = [&](int workers) {
    database.run("CALL bench.add_quality_rules('party')");
    database.run(
        "CALL er.add_cleanser('party', 'city', 'city', $$CASE WHEN zip LIKE '%0' THEN upper(city) ELSE city END$$)");
    const Cost cost = time_once(concat("CALL er.reapply('party', workers => ", workers, ")"));
    expect_no_differences(database, "count(*) FROM party.records WHERE (zip LIKE '%0') <> (city = upper(city))");
    return cost;
  };
  const Cost first = load_hub(database);
  const Cost alone = reapply(1);
  report("er.reapply, one worker", alone, "first load", first, {1});
  load_hub(database);
  report("er.reapply, two workers", reapply(2), "one worker", alone, {1});
}

void consolidation_job(Database& database) {
  const Cost tenth = consolidate_chain(database, record_count() / 10);
  report("rejects along a chain", consolidate_chain(database, record_count()), "a tenth of it", tenth, {1 / 13.0});
}

}  // namespace er::test
