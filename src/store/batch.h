#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/links.h"
#include "base/workspace.h"
#include "store/change_log.h"
#include "store/entity.h"
#include "store/progress.h"

namespace er::store {

using catalog::most_records;
using catalog::RecordNo;

struct Counts {
  int64_t read = 0;
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t rejected = 0;

  Counts& operator+=(const Counts& other);
};

// A row of batch_steps.
struct Step {
  std::string name;
  std::string source;
  std::string dataset;
  Counts counts;
  std::string skipped;
  std::chrono::steady_clock::duration elapsed{};
};

// Adds the time for which it lives to a step.
class StepTimer {
 public:
  explicit StepTimer(Step& step) : step_(step) {}
  StepTimer(const StepTimer&) = delete;
  StepTimer& operator=(const StepTimer&) = delete;
  ~StepTimer() { step_.elapsed += std::chrono::steady_clock::now() - start_; }

 private:
  Step& step_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// What one step leaves for a later one.
struct Work {
  std::vector<RecordNo> to_match;
  std::vector<RecordNo> to_publish;  // records whose child rows or references changed
  std::vector<GlobalId> ids_to_publish;
};

// A row of er_tables: a table whose versions are kept.
struct TableEntry {
  std::string name;
  const catalog::TableFormat* format;
  std::string dataset;
  int64_t filled_in = 0;  // the batch that first wrote to it
  RecordNo last_record_no = 0;
};

// The state that the steps of one batch share.
class Batch {
 public:
  // Takes what a batch would have written: the table, the row's key, and insert, update or delete.
  using DifferenceSink = std::function<void(const std::string&, const std::string&, const char*)>;

  Batch(Entity& entity, int64_t id, int64_t as_of);

  Entity& entity;
  const int64_t id;
  int64_t as_of;  // a timestamptz
  Workspace workspace;
  Progress progress;
  Work work;
  ChangeLog changes;
  bool changed_data = false;
  std::vector<std::string> remarks;  // for the notice that ends a run
  int64_t bad_value_count = 0;       // rows that were let in with one

  // If set, the batch writes nothing.
  DifferenceSink dry_run;

  Step& add_step(std::string name, std::string source = {}, std::string dataset = {});
  const std::vector<std::unique_ptr<Step>>& steps() const { return steps_; }

  const std::map<std::string, TableEntry>& tables() const { return tables_; }
  TableEntry& table(const std::string& name);
  void save(const TableEntry& entry);

  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

 private:
  std::vector<std::unique_ptr<Step>> steps_;
  std::map<std::string, TableEntry> tables_;
};

}  // namespace er::store
