// Tables of times without a peer, in which to look for what is out of proportion to its work.
#include <algorithm>
#include <cstdio>
#include <map>

#include "bench/jobs.h"

namespace er::test {
namespace {

constexpr const char* run_shaped = "CALL er.run('shaped')";

std::vector<long> sizes() { return {record_count() / 1000, record_count() / 10, record_count()}; }

void land_shape(Database& database, const std::string& shape, int day, long records) {
  database.run(concat("CALL bench.land_shape(", literal(shape), ", ", day, ", ", records, ")"));
  for (const Row& table : database.run("SELECT tablename FROM pg_tables WHERE schemaname = 'shape'")) {
    database.run(concat("VACUUM ANALYZE shape.", *table[0]));
  }
}

Cost load_shape(Database& database, const std::string& shape, long records) {
  land_shape(database, shape, 1, records);
  database.run(concat("CALL bench.create_shaped(", literal(shape), ")"));
  database.run("CHECKPOINT");
  const Cost cost = time_once(run_shaped);
  land_shape(database, shape, 2, records);
  return cost;
}

struct Call {
  std::string name;
  std::string sql;  // {} stands for what `argument` gives
  std::string argument = {};
};

Call query(const std::string& name, const std::string& from, const std::string& argument = {}) {
  return {name, concat("SELECT count(t.*) FROM (SELECT * FROM ", from, ") t"), argument};
}

// In an order in which each finds what it needs. Batch 1 is the first load, and 2 the second day.
std::vector<Call> all_calls() {
  const std::string crowded =
      "SELECT global_id FROM shaped.xref GROUP BY 1 HAVING count(*) > 2 ORDER BY 1 DESC LIMIT 1";
  const std::string member =
      concat("SELECT format('ARRAY[(%L, %L)]', source_name, source_key), global_id FROM shaped.xref ",
             "WHERE global_id = (", crowded, ") LIMIT 1");
  const auto with_member = [&](const std::string& format) {
    return concat("SELECT format(", format, ") FROM (", member, ") m (records, id)");
  };
  const std::string pending = "SELECT max(request_id) FROM shaped.requests WHERE status = 'pending'";
  return {
      query("golden", "shaped.golden"),
      query("xref", "shaped.xref"),
      query("records", "shaped.records"),
      query("records of one key", "shaped.records WHERE (source_name, source_key) = ({})",
            "SELECT format('%L, %L', source_name, source_key) FROM shaped.xref LIMIT 1"),
      query("lineage", "shaped.lineage"),
      query("lineage of one ID", "shaped.lineage WHERE global_id = {}", crowded),
      query("changes", "shaped.changes"),
      query("changes_since", "shaped.changes_since(1)"),
      query("golden_as_of", "shaped.golden_as_of(1)"),
      query("golden_as_of of one ID", "shaped.golden_as_of(1) WHERE global_id = {}", crowded),
      query("xref_as_of", "shaped.xref_as_of(1)"),
      query("compare", "shaped.compare(1, 2)"),
      query("er.resolve of 100 retired IDs",
            "(SELECT global_id FROM shaped.changes_since(1) WHERE change = 'delete' LIMIT 100) c, er.resolve('shaped', "
            "global_id)"),
      query("er.explain", "er.explain('shaped', {})", crowded),
      {"er.graph", "SELECT er.graph('shaped', {})", crowded},
      {"er.report", "SELECT length(er.report('shaped'))"},
      query("er.verify", "er.verify('shaped')"),
      {"er.merge", "CALL er.merge('shaped', '{}')",
       "SELECT array_agg(global_id) FROM (SELECT global_id FROM shaped.golden ORDER BY 1 LIMIT 2) g"},
      {"er.split", "CALL er.split('shaped', {})", with_member("'%s, %s', id, records")},
      {"er.create_group", "CALL er.create_group('shaped', {})", with_member("'%s', records")},
      {"er.rearrange", "CALL er.rearrange('shaped', {})",
       with_member("'%s, %s', records, (SELECT min(global_id) FROM shaped.golden)")},
      {"er.override", "CALL er.override('shaped', {}, 'city', 'Lyon')", crowded},
      query("decisions", "shaped.decisions"),
      {"er.release", "CALL er.release('shaped', 1)"},
      {"er.erase", "CALL er.erase('shaped', {})", crowded},
      {"er.run with rebuild", "CALL er.run('shaped', rebuild => true)"},
      {"er.set_survivorship", "CALL er.set_survivorship('shaped', bench.rules() || 'first_name: shortest')"},
      {"er.survive_records after it", "CALL er.survive_records('shaped')"},
      {"er.add_match_rule, with approval",
       "UPDATE shaped.guid_policy SET manual_approval = true; CALL er.add_match_rule('shaped', 'same_phone', 'phone')"},
      {"er.merge_records after it", "CALL er.merge_records('shaped')"},
      query("requests", "shaped.requests"),
      {"er.approve", "CALL er.approve('shaped', {})", pending},
      {"er.reject", "CALL er.reject('shaped', {})", pending},
      {"er.add_column", "CALL er.add_column('shaped', 'country', 'text')"},
      {"er.run after it", run_shaped},
      {"er.drop_column", "CALL er.drop_column('shaped', 'country')"},
      {"er.prune_history", "CALL er.prune_history('shaped', {})", "SELECT max(batch_id) FROM shaped.batches"},
      {"er.drop_entity", "CALL er.drop_entity('shaped')"},
      {"er.create_entity", "CALL er.create_entity('shaped', 'w.crm', 'id')"},
  };
}

}  // namespace

void shapes_job(Database& database) {
  std::printf("\n%-22s %9s %11s %11s %11s %11s %6s\n", "shape (seconds)", "records", "first load", "second day",
              "unchanged", "rollback", "MB");
  for (const Row& shape : database.run(concat("SELECT name FROM bench.shapes WHERE name ~ ",
                                              literal(setting("SHAPES", "")), " ORDER BY position"))) {
    for (const long records : sizes()) {
      const Cost first = load_shape(database, *shape[0], records);
      const Cost second = time_once(run_shaped);
      const Cost unchanged = time_once(run_shaped);
      const Cost rollback = time_once("CALL er.rollback('shaped')");
      std::printf("%-22s %9ld %11.3f %11.3f %11.3f %11.3f %6.0f\n", shape[0]->c_str(), records, first.seconds,
                  second.seconds, unchanged.seconds, rollback.seconds,
                  std::max({first.peak_mb, second.peak_mb, rollback.peak_mb}));
      std::fflush(stdout);
      expect_no_differences(database, "count(*) FROM er.verify('shaped')");
    }
  }
}

void calls_job(Database& database) {
  const std::vector<Call> calls = all_calls();
  std::map<std::string, std::vector<double>> times;
  for (const long records : sizes()) {
    load_shape(database, "the workload", records);
    database.run(run_shaped);
    database.run("ANALYZE");  // as autovacuum would have
    for (const Call& call : calls) {
      std::string sql = call.sql;
      if (!call.argument.empty())
        sql.replace(sql.find("{}"), 2, database.run(call.argument).at(0).at(0).value_or("NULL"));
      times[call.name].push_back(time_in(database, sql).seconds);
    }
  }

  std::printf("\n%-36s", "call (seconds), at records:");
  for (const long records : sizes()) std::printf(" %9ld", records);
  for (const Call& call : calls) {
    std::printf("\n%-36s", call.name.c_str());
    for (const double seconds : times[call.name]) std::printf(" %9.4f", seconds);
  }
  std::printf("\n");
}

}  // namespace er::test
