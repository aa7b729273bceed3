// Times each case of growth.sql at two sizes. Linear work takes about ten times as long on the larger.
#include <algorithm>
#include <cstdio>

#include "bench/jobs.h"

namespace er::test {

void growth_job(Database& database) {
  const long records = std::max(1000L, record_count() / 50);
  std::printf("\n%-30s %9ld %9ld %7s %6s\n", "case (CPU seconds), at records:", records / 10, records, "growth", "MB");
  for (const Row& row : database.run("SELECT name, position FROM bench.growth_cases ORDER BY position")) {
    const auto cost_at = [&](long size) {
      const Row sql = database.run(concat("SELECT replace(set_up, '$n', '", size, "'), replace(timed, '$n', '", size,
                                          "') FROM bench.growth_cases WHERE position = ", *row[1]))[0];
      database.run(*sql[0]);
      return time_once(*sql[1]);
    };
    const Cost small = cost_at(records / 10);
    const Cost large = cost_at(records);
    std::printf("%-31s %9.3f %9.3f %7.1f %6.0f\n", row[0]->c_str(), small.cpu_seconds, large.cpu_seconds,
                large.cpu_seconds / small.cpu_seconds, large.peak_mb);
    std::fflush(stdout);
  }
}

}  // namespace er::test
