#include "bench/measure.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <sstream>
#include <thread>

namespace er::test {
namespace {

double cpu_seconds_of(int pid) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) return 0;
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

double private_mb_of(int pid) {
  std::ifstream status(concat("/proc/", pid, "/status"));
  for (std::string word; status >> word;) {
    if (word == "RssAnon:" && status >> word) return std::stod(word) / 1024;
  }
  return 0;
}

}  // namespace

long record_count() { return std::stol(setting("N", "1000000")); }

int repeat_count() { return std::max(1, std::stoi(setting("REPEAT", "3"))); }

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

Cost time_in(Database& session, const std::string& sql) {
  const int pid = session.backend_pid();
  const double cpu_before = cpu_seconds_of(pid);
  const double start = now();
  session.run(sql);
  return {now() - start, cpu_seconds_of(pid) - cpu_before, private_mb_of(pid)};
}

// The kernel's own peak counts shared buffers too, so private memory is sampled.
Cost time_with_peak(Database& session, const std::string& sql) {
  double peak_mb = 0;
  std::jthread sampler([&peak_mb, pid = session.backend_pid()](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
      peak_mb = std::max(peak_mb, private_mb_of(pid));
    }
  });
  Cost cost = time_in(session, sql);
  sampler.request_stop();
  sampler.join();
  cost.peak_mb = std::max(cost.peak_mb, peak_mb);
  return cost;
}

Cost time_once(const std::string& sql) {
  Database session;
  session.run("LOAD 'er_extension'");
  return time_with_peak(session, sql);
}

Cost time_best(const std::string& sql, const std::string& reset) {
  std::vector<Cost> costs(repeat_count());
  for (Cost& cost : costs) {
    Database().run(reset);
    cost = time_once(sql);
  }
  return std::ranges::min(costs, {}, &Cost::seconds);
}

Cost median(std::vector<Cost> costs) {
  std::ranges::sort(costs, {}, &Cost::seconds);
  return costs.at(costs.size() / 2);
}

std::string shell(const std::string& command, Cost* cost) {
  const std::string output = "build/bench_data/output";
  const std::string redirected = concat("exec >", output, "; ", command);
  const pid_t child = fork();
  if (child == 0) {
    execl("/bin/sh", "sh", "-c", redirected.c_str(), nullptr);
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) != child || status != 0) throw std::runtime_error("failed: " + command);
  if (cost != nullptr) cost->peak_mb = static_cast<double>(usage.ru_maxrss) / 1024;
  std::ostringstream printed;
  printed << std::ifstream(output).rdbuf();
  return printed.str();
}

bool succeeds(const std::string& command) { return shell(command + " >/dev/null 2>&1 && echo yes; true") == "yes\n"; }

void psql(const std::string& command) { shell(concat("psql -Xq -v ON_ERROR_STOP=1 <<'END'\n", command, "\nEND")); }

void print_heading() {
  std::printf("%-36s %9s %9s %6s   %-26s %9s %6s %8s %8s\n", "job", "seconds", "cpu", "MB", "against", "seconds", "MB",
              "ratio", "target");
}

void report(const std::string& job, const Cost& ours, const std::string& peer, const Cost& theirs, Target target) {
  const double ratio = theirs.seconds / ours.seconds;
  std::printf("%-36s %9.4f %9.4f %6.0f   %-26s %9.4f %6.0f %7.2fx %7.2fx%s\n", job.c_str(), ours.seconds,
              ours.cpu_seconds, ours.peak_mb, peer.c_str(), theirs.seconds, theirs.peak_mb, ratio, target.ratio,
              ratio < target.ratio ? "  short" : "");
  std::fflush(stdout);
}

void note(const std::string& text) {
  std::printf("  %s\n", text.c_str());
  std::fflush(stdout);
}

void expect_no_differences(Database& database, const std::string& sql) {
  const auto differences = static_cast<long>(database.number("SELECT " + sql));
  if (differences != 0) throw std::runtime_error(concat(differences, " differences found by ", sql));
}

}  // namespace er::test
