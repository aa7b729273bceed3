#include <algorithm>
#include <fstream>
#include <sstream>

#include "bench/jobs.h"

namespace er::test {
namespace {

Cost time_into(const std::string& table, const std::string& query) {
  return time_best(concat("CREATE TABLE ", table, " AS ", query), concat("DROP TABLE IF EXISTS ", table));
}

void expect_same_rows(Database& database, const std::string& ours = "ours", const std::string& theirs = "theirs") {
  expect_no_differences(database, concat("bench.row_differences(", literal(ours), ", ", literal(theirs), ")"));
}

bool has_duckdb() {
  const bool found = succeeds("duckdb --version");
  if (!found) note("DuckDB is not on the PATH.");
  return found;
}

// DuckDB has day1 and day2 in memory before its clock starts. Its result replaces the rows of the table `theirs`.
Cost time_duckdb(const std::string& query) {
  std::ofstream script("build/bench_data/duckdb.sql");
  for (const std::string day : {"day1", "day2"}) {
    psql(concat("\\copy w.", day, " TO 'build/bench_data/", day, ".csv' CSV HEADER"));
    script << "CREATE TABLE " << day << " AS FROM read_csv('build/bench_data/" << day
           << ".csv', types = {tax_id: 'text', phone: 'text', zip: 'text'});\n";
  }
  script << ".timer on\n";
  for (int i = 0; i < repeat_count(); ++i) script << "CREATE OR REPLACE TABLE result AS " << query << ";\n";
  script << ".timer off\nCOPY result TO 'build/bench_data/result.csv' (HEADER false);" << std::endl;

  Cost cost;
  std::istringstream printed(shell("duckdb -bail <build/bench_data/duckdb.sql", &cost));
  std::vector<double> times;
  for (std::string word; printed >> word;) {
    if (word == "real" && printed >> word) times.push_back(std::stod(word));
  }
  cost.seconds = std::ranges::min(times);
  psql("TRUNCATE theirs;\n\\copy theirs FROM 'build/bench_data/result.csv' CSV");
  return cost;
}

void expect_same_survivors(Database& database) {
  expect_no_differences(database, R"(bench.golden_differences('(SELECT person AS cluster, * FROM ours)',
    '(SELECT global_id AS cluster, * FROM theirs)', '(SELECT person AS cluster, * FROM w.day1)'))");
}

Cost time_chain(Database& database, long length) {
  database.run(concat("DROP TABLE IF EXISTS edges; CREATE TABLE edges AS SELECT i::bigint AS source, i::bigint + 1 AS ",
                      "target FROM generate_series(1, ", length, ") i ORDER BY hashint8(i)"));
  database.run("VACUUM ANALYZE edges");
  const Cost cost = time_into("ours", "SELECT * FROM er.components('TABLE edges')");
  expect_no_differences(database, concat("count(*) - ", length + 1, " FROM ours WHERE component = 1"));
  return cost;
}

}  // namespace

void survive_job(Database& database) {
  const Cost sql = time_into("theirs", *database.run("SELECT plain.survive_sql('person', 'w.day1')")[0][0]);
  const Cost aggregate = time_into(
      "ours", "SELECT (r).* FROM (SELECT er.survive(d, bench.rules()) AS r FROM w.day1 d GROUP BY person OFFSET 0) s");
  report("er.survive", aggregate, "SQL", sql, {1.5});
  expect_same_survivors(database);

  const Cost table =
      time_best("CALL er.survive_table('w.day1', 'ours', 'person', bench.rules())", "DROP TABLE IF EXISTS ours");
  report("er.survive_table", table, "SQL", sql, {4});
  expect_same_survivors(database);
  if (has_duckdb()) {
    report("er.survive_table", table, "DuckDB", time_duckdb(R"(
      SELECT person, arg_max(first_name, length(trim(first_name))), mode(last_name), mode(dob), mode(tax_id),
        arg_max(email, updated_at), arg_max(phone, updated_at), arg_max(street, updated_at),
        arg_max(city, updated_at) FILTER (street IS NOT NULL), arg_max(zip, updated_at) FILTER (street IS NOT NULL),
        max(updated_at)
      FROM day1 GROUP BY person)"),
           {2});
    expect_same_survivors(database);
  }

  const auto one_group = [](long rows) {
    return time_best(concat("SELECT er.survive(d, bench.rules()) FROM (SELECT * FROM w.day1 LIMIT ", rows, ") d"));
  };
  report("er.survive, one group", one_group(record_count()), "a tenth of it", one_group(record_count() / 10),
         {1 / 13.0});
}

// Each idiom breaks ties as the aggregate does, so the results are equal.
void aggregates_job(Database& database) {
  const std::vector<std::pair<std::string, std::string>> idioms = {
      {"longest(first_name)",
       "(array_agg(first_name ORDER BY length(trim(first_name)) DESC NULLS LAST, first_name))[1]"},
      {"shortest(first_name)", "(array_agg(first_name ORDER BY length(trim(first_name)), first_name))[1]"},
      {"most_frequent(zip)", "mode() WITHIN GROUP (ORDER BY zip)"},
      {"most_frequent_nonblank(email)", "mode() WITHIN GROUP (ORDER BY email) FILTER (WHERE trim(email) <> '')"},
      {"latest(email, updated_at)", "(array_agg(email ORDER BY updated_at DESC, email) FILTER (WHERE email <> ''))[1]"},
      {"earliest(email, updated_at)", "(array_agg(email ORDER BY updated_at, email) FILTER (WHERE email <> ''))[1]"},
  };
  for (const auto& [call, idiom] : idioms) {
    const Cost ours = time_into("ours", concat("SELECT person, er.", call, " FROM w.day1 GROUP BY 1"));
    report("er." + call, ours, "SQL", time_into("theirs", concat("SELECT person, ", idiom, " FROM w.day1 GROUP BY 1")),
           {0.9});
    expect_same_rows(database);
  }
}

void components_job(Database& database) {
  database.run("CREATE TEMP TABLE numbered AS SELECT row_number() OVER () AS rid, * FROM w.day1");
  database.run("DROP TABLE IF EXISTS edges; CREATE TABLE edges AS " +
               *database.run("SELECT plain.edges_sql('numbered')")[0][0]);
  database.run("VACUUM ANALYZE edges");
  const Cost ours = time_into("ours", "SELECT node, component FROM er.components('TABLE edges')");
  const Cost theirs = time_into(
      "theirs",
      "SELECT node, component FROM pgr_connectedComponents('SELECT 1 AS id, source, target, 1 AS cost FROM edges')");
  report("er.components", ours, "pgRouting", theirs, {6});
  expect_same_rows(database);

  const Cost tenth = time_chain(database, record_count());
  report(concat("er.components, chain of ", record_count() * 10), time_chain(database, record_count() * 10),
         "a tenth of it", tenth, {1 / 13.0});
}

void diff_job(Database& database) {
  const std::string changes = R"(SELECT coalesce(a.id, b.id) AS key,
    CASE WHEN a.id IS NULL THEN 'insert' WHEN b.id IS NULL THEN 'delete' ELSE 'update' END AS change )";
  const Cost ours = time_into("ours", "SELECT * FROM er.diff('w.day1', 'w.day2', 'id')");
  const Cost sql = time_into(
      "theirs", changes + "FROM w.day1 a FULL JOIN w.day2 b ON a.id = b.id WHERE ROW(a.*) IS DISTINCT FROM ROW(b.*)");
  report("er.diff", ours, "SQL", sql, {2});
  expect_same_rows(database, "(SELECT key, change FROM ours)");
  if (!has_duckdb()) return;
  report("er.diff", ours, "DuckDB",
         time_duckdb(changes + "FROM day1 a FULL JOIN day2 b ON a.id = b.id WHERE a IS DISTINCT FROM b"), {0});
  expect_same_rows(database, "(SELECT key, change FROM ours)");
}

void hard_deletes_job(Database& database) {
  database.run("CREATE TABLE landing AS SELECT *, NULL::text AS flag FROM w.day2");
  database.run("CREATE TABLE previous AS SELECT *, NULL::text AS flag FROM w.day1");
  database.run("VACUUM ANALYZE landing, previous");
  const std::string reset = "DELETE FROM landing WHERE flag = 'D'";
  const Cost ours = time_best("CALL er.detect_hard_deletes('landing', 'previous', 'id', 'flag', 'D')", reset);
  database.run("DROP TABLE IF EXISTS ours; CREATE TABLE ours AS SELECT * FROM landing WHERE flag = 'D'");
  const Cost sql = time_best(R"(
    INSERT INTO landing
    SELECT source, id, person, first_name, last_name, dob, tax_id, email, phone, street, city, zip, updated_at, 'D'
    FROM previous p WHERE NOT EXISTS (SELECT FROM landing l WHERE l.id = p.id))",
                             reset);
  report("er.detect_hard_deletes", ours, "SQL", sql, {1});
  expect_same_rows(database, "ours", "(SELECT * FROM landing WHERE flag = 'D')");
  database.run("DROP TABLE landing, previous");
}

}  // namespace er::test
