#pragma once

#include <chrono>
#include <deque>
#include <string>
#include <vector>

#include "store/counts.h"
#include "store/writer.h"

namespace er::run {

// A row of batch_steps.
struct LoggedStep {
  std::string name;
  std::string source = {};
  std::string dataset = {};
  store::Counts counts = {};
  std::string skipped = {};  // why
  std::chrono::steady_clock::duration elapsed{};
};

// A step, to which it adds the time for which it lives.
class TimedStep : boost::noncopyable {
 public:
  explicit TimedStep(LoggedStep& step) : step_(step) {}
  ~TimedStep() { step_.elapsed += std::chrono::steady_clock::now() - start_; }
  LoggedStep& operator*() const { return step_; }
  LoggedStep* operator->() const { return &step_; }

 private:
  LoggedStep& step_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// One change of an entity: what its steps read, the writer of their results, and what there is to tell of them.
struct Batch {
  Batch(const catalog::Entity& entity, int64_t id, int64_t as_of) : entity(entity), id(id), view(entity, id, as_of) {}

  LoggedStep& add_step(std::string name, std::string source = {}, std::string dataset = {}) {
    return steps.emplace_back(LoggedStep{std::move(name), std::move(source), std::move(dataset)});
  }

  const catalog::Entity& entity;
  const int64_t id;
  store::View view;
  store::Writer writer{view};
  std::deque<LoggedStep> steps;
  std::vector<std::string> remarks;  // for the notice that ends a run
  int64_t bad_value_count = 0;       // rows that were let in with one
};

}  // namespace er::run
