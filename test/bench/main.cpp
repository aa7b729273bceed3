// Times the extension beside what a user would run instead, on one server, and checks that the results agree.
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <sstream>

#include "bench/jobs.h"

namespace er::test {
namespace {

struct Job {
  std::string name;
  void (*run)(Database&);
};

const std::vector<Job> all_jobs = {
    {"hub", hub_job},
    {"rollback", rollback_job},
    {"delta", delta_job},
    {"series", series_job},
    {"steward", steward_job},
    {"crowd", crowd_job},
    {"cancel", cancel_job},
    {"survive", survive_job},
    {"aggregates", aggregates_job},
    {"components", components_job},
    {"diff", diff_job},
    {"hard_deletes", hard_deletes_job},
    {"quality", quality_job},
    {"reapply", reapply_job},
    {"consolidation", consolidation_job},
    {"fuzzy", fuzzy_job},
    {"survey", survey_job},
    {"growth", growth_job},
    {"scale", scale_job},
    {"toolbox_scale", toolbox_scale_job},
};

std::vector<Job> chosen_jobs() {
  std::string names = setting("JOBS", "");
  std::ranges::replace(names, ',', ' ');
  std::istringstream words(names);
  std::vector<Job> chosen;
  for (std::string name; words >> name;) {
    const auto job = std::ranges::find(all_jobs, name, &Job::name);
    if (job == all_jobs.end()) {
      std::string message = concat("There is no job ", quoted_name(name), ". The jobs are:");
      for (const Job& known : all_jobs) message += " " + known.name;
      throw std::runtime_error(message);
    }
    chosen.push_back(*job);
  }
  return chosen.empty() ? all_jobs : chosen;
}

void make_workload() {
  const long seed = std::stol(setting("SEED", "1"));
  std::cout << "Making " << record_count() << " records from seed " << seed << ". Targets are for 1000000."
            << std::endl;
  std::filesystem::create_directories("build/bench_data");
  psql(concat("\\set n ", record_count(), "\n\\set seed ", seed, R"(
    CREATE EXTENSION er_extension;
    \i test/bench/workload.sql
    \i test/bench/plain_sql.sql
    \i test/bench/hub.sql
    \i test/bench/shapes.sql
    \i test/bench/growth.sql
    \i test/bench/calls.sql
    \i test/bench/checks.sql)"));
}

bool run(const Job& job) {
  try {
    Database database;
    job.run(database);
    return true;
  } catch (const std::exception& error) {
    std::cout << job.name << " FAILED: " << error.what() << std::endl;
    return false;
  }
}

}  // namespace
}  // namespace er::test

int main() try {
  using namespace er::test;
  const std::vector<Job> jobs = chosen_jobs();
  make_workload();
  print_heading();
  const bool all_right = std::count_if(jobs.begin(), jobs.end(), run) == std::ssize(jobs);
  std::filesystem::remove_all("build/bench_data");
  return all_right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
