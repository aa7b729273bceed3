#pragma once

#include <optional>
#include <string>

#include "run/batch.h"

namespace er::run {

// What later batches need of a row of `batches`.
struct LoggedBatch {
  int64_t id = 0;
  std::string kind;
  bool failed = false;
  bool is_partial = false;  // a reapply that is unfinished, or was given up
  bool changed = false;
  int64_t parent = 0;  // the batch whose result it started from; for a rollback, the one that it went back to
  std::optional<int64_t> as_of;
};

// What a batch's own row of `batches` holds beside its counts.
struct BatchEntry {
  std::string kind;
  int64_t parent = 0;
  std::optional<int64_t> as_of = {};
  std::optional<std::string> comment = {};
  std::optional<std::string> on_behalf_of = {};
  int64_t started_at = 0;
};

// The counts of a batch's staging steps, and those of its golden table.
struct Totals {
  explicit Totals(const Batch& batch);

  store::Counts records;
  store::Counts golden;
};

class BatchLog {
 public:
  explicit BatchLog(const catalog::Entity& entity);

  int64_t next_id() const { return last_id_ + 1; }

  // The last that finished. Its ID is 0 if there is none.
  const LoggedBatch& head() const { return head_; }

  std::optional<LoggedBatch> find(int64_t id) const;
  LoggedBatch parent_of(const LoggedBatch& batch) const;

  // A REPEATABLE READ caller would read the sources as they were before a batch that it cannot see.
  void refuse_stale_snapshot() const;

  // If the log has lost its last rows, a batch would get the number of another.
  void refuse_to_repeat() const;
  // Until that reapply is resumed or rolled back, no other batch may begin.
  void refuse_unfinished() const;

  void write_unfinished(const BatchEntry& entry) const;
  void write(const Batch& batch, const BatchEntry& entry) const;
  void write_failure(const BatchEntry& entry, const std::string& message) const;

 private:
  pg::Row describe(const pg::Table& table, const BatchEntry& entry, const char* outcome) const;

  const catalog::Entity& entity_;
  int64_t last_id_ = 0;
  LoggedBatch head_;
};

}  // namespace er::run
