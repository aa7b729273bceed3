// Timing statements and programs, and printing them side by side.
#pragma once

#include <string>

#include "base/error.h"
#include "support/database.h"

namespace er::test {

struct Cost {
  double seconds = 0;
  double cpu_seconds = 0;  // of the backend and its threads, without parallel workers
  double peak_mb = 0;      // private memory, likewise
};

// What a row's ratio, the peer's time over ours, should reach with a million records.
struct Target {
  double ratio;
};

long record_count();
int repeat_count();

// In seconds, on a steady clock.
double now();

// Runs one statement in a new session, so that nothing of an earlier one counts towards its memory.
Cost time_once(const std::string& sql);

// The best of REPEAT runs, each after `reset`, which is not timed.
Cost time_best(const std::string& sql, const std::string& reset = "SELECT");

// Runs one statement in a session that is already warm.
Cost time_in(Database& session, const std::string& sql);

// The same, with the most memory that the session had meanwhile.
Cost time_with_peak(Database& session, const std::string& sql);

Cost median(std::vector<Cost> costs);

// Runs a shell command and returns what it printed. Throws if it fails.
std::string shell(const std::string& command, Cost* cost = nullptr);
bool succeeds(const std::string& command);

// Runs a statement or backslash command in psql.
void psql(const std::string& command);

void print_heading();
void report(const std::string& job, const Cost& ours, const std::string& peer, const Cost& theirs, Target target);
void note(const std::string& text);

// Throws unless `sql`, which counts differences, gives 0.
void expect_no_differences(Database& database, const std::string& sql);

}  // namespace er::test
