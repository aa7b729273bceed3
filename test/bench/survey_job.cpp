// Every call of calls.sql on every shape of shapes.sql, in which to look for what is out of proportion to its work.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "bench/jobs.h"

namespace er::test {
namespace {

constexpr const char* matrix_file = "build/survey.tsv";
constexpr const char* run_shaped = "CALL er.run('shaped')";

std::set<long> chosen_sizes() {
  std::string list = setting("SIZES", concat("1000 ", std::max(1000L, record_count() / 10), " ", record_count()));
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  std::set<long> sizes;
  for (std::string word; words >> word;) sizes.insert(std::stol(word));
  if (sizes.empty() || *sizes.begin() < 1000 || *sizes.rbegin() > record_count()) {
    throw std::runtime_error("SIZES must lie between 1000 and N");
  }
  return sizes;
}

class Survey {
 public:
  explicit Survey(Database& database) : database_(database) { matrix_ << "call\tshape\trecords\tseconds\tcpu\tMB\n"; }

  void time_shape(const std::string& shape) {
    for (const long records : sizes_) {
      shape_ = shape;
      records_ = records;
      time_runs();
      time_calls();
    }
  }

  // A call's first shape is the plain workload, unless it needs another or SHAPES leaves that out.
  void print_calls() const {
    std::printf("\n%-40s", "call (ms), at records:");
    for (const long records : sizes_) std::printf(" %9ld", records);
    std::printf(" %9s  %s\n", "slowest", "on");
    for (const auto& [call, timings] : timings_) {
      std::printf("%-40s", call.second.c_str());
      for (const long records : sizes_) {
        const std::string& shape = timings.front().shape;
        const auto first =
            std::ranges::find_if(timings, [&](const Timing& it) { return it.shape == shape && it.records == records; });
        std::printf(" %9.1f", first == timings.end() ? NAN : first->seconds * 1000);
      }
      const Timing slowest =
          std::ranges::max(timings, {}, [](const Timing& it) { return std::pair(it.records, it.seconds); });
      std::printf(" %9.1f  %s\n", slowest.seconds * 1000, slowest.shape.c_str());
    }
    note(concat("Every time is in ", matrix_file, "."));
  }

  int failures() const { return failures_; }

 private:
  struct Timing {
    std::string shape;
    long records;
    double seconds;
  };

  Cost logged(const std::string& call, const Cost& cost) {
    matrix_ << call << '\t' << shape_ << '\t' << records_ << '\t' << cost.seconds << '\t' << cost.cpu_seconds << '\t'
            << static_cast<long>(cost.peak_mb) << std::endl;
    return cost;
  }

  void land_day(int day) {
    database_.run(concat("CALL bench.land_shape(", literal(shape_), ", ", day, ", ", records_, ")"));
    database_.run(concat("VACUUM ANALYZE whole.day", day));
    for (const Row& table : database_.run("SELECT tablename FROM pg_tables WHERE schemaname = 'shape'")) {
      database_.run(concat("VACUUM ANALYZE shape.", *table[0]));
    }
  }

  void time_runs() {
    land_day(1);
    database_.run("CALL bench.create_shaped()");
    const Value untimed = database_.run("SELECT string_agg(name, ', ') FROM bench.untimed() name")[0][0];
    if (untimed) throw std::runtime_error("calls.sql leaves out " + *untimed);
    database_.run("CHECKPOINT");
    const Cost first = logged("er.run, first load", time_once(run_shaped));
    land_day(2);
    const Cost second = logged("er.run, second day", time_once(run_shaped));
    const Cost unchanged = logged("er.run, unchanged", time_once(run_shaped));
    const Cost rollback = logged("er.rollback", time_once("CALL er.rollback('shaped')"));
    std::printf("%-22s %9ld %11.3f %11.3f %11.3f %11.3f %6.0f\n", shape_.c_str(), records_, first.seconds,
                second.seconds, unchanged.seconds, rollback.seconds,
                std::max({first.peak_mb, second.peak_mb, rollback.peak_mb}));
    std::fflush(stdout);
  }

  // One call that fails does not cost the times of the others.
  void time_calls() {
    Database session;
    session.run("LOAD 'er_extension'");
    for (const Row& call : database_.run(
             concat("SELECT name, position FROM bench.calls WHERE ", literal(shape_), " ~ shapes ORDER BY position"))) {
      const std::string& name = *call[0];
      try {
        const std::string sql = *database_.run(concat("SELECT bench.set_up_call(", *call[1], ")"))[0][0];
        const Cost cost = logged(name, time_with_peak(session, sql));
        timings_[{std::stoi(*call[1]), name}].push_back({shape_, records_, cost.seconds});
      } catch (const SqlError& error) {
        note(concat(name, " FAILED: ", error.what()));
        ++failures_;
      }
    }
  }

  Database& database_;
  const std::set<long> sizes_ = chosen_sizes();
  std::ofstream matrix_{matrix_file};
  std::string shape_;
  long records_ = 0;
  std::map<std::pair<int, std::string>, std::vector<Timing>> timings_;  // by the call's position and name
  int failures_ = 0;
};

}  // namespace

void survey_job(Database& database) {
  Survey survey(database);
  std::printf("\n%-22s %9s %11s %11s %11s %11s %6s\n", "shape (seconds)", "records", "first load", "second day",
              "unchanged", "rollback", "MB");
  for (const Row& shape : database.run(concat("SELECT name FROM bench.shapes WHERE name ~ ",
                                              literal(setting("SHAPES", "")), " ORDER BY position"))) {
    survey.time_shape(*shape[0]);
  }
  survey.print_calls();
  if (survey.failures() > 0) throw std::runtime_error(concat(survey.failures(), " calls failed"));
}

}  // namespace er::test
