#pragma once

#include <optional>
#include <string>

#include "pg/arguments.h"
#include "run/batch_log.h"
#include "run/session.h"
#include "store/bookkeeping.h"

namespace er::run {

// A batch that runs in one transaction, with the log of those before it and its own entry for that log.
struct OpenBatch : Batch {
  OpenBatch(const catalog::Entity& entity, const BatchLog& log, BatchEntry& entry);

  // Takes as_of from an argument of any date, time or text type. A value without a time zone is in UTC, whatever the
  // caller's is. NULL keeps the date in effect.
  void set_business_date(const pg::Arguments& arguments, size_t position);

  const BatchLog& log;
  BatchEntry& entry;  // by default it keeps the business date in effect
};

struct BatchCall {
  std::string entity;
  std::string kind;
  catalog::Access access = catalog::Access::runner;
  Locking locking = Locking::endless();
  std::optional<std::string> comment = {};

  bool rebuilds = false;  // so it mends damage first

  // The procedure's call, if its failure is to be logged. That takes a commit, so it is done only where may_commit
  // allows.
  FunctionCallInfo logs_failure_of = nullptr;
};

// Runs one batch as the entity's owner, and logs it and its changes. `work` returns a summary for the notice that ends
// the call, or an empty text for no notice.
void run_batch(const BatchCall& call, FunctionRef<std::string(OpenBatch&)> work);

// Commits a `failed` row for work that was rolled back, unless the entity is busy or anything else stands in the way.
void log_failure(const std::string& entity, const std::string& kind, int64_t started_at, const std::string& message);

// Lets steps compute under the caller's snapshot, without the lock and without a writer.
void read_entity(const std::string& entity, catalog::Access access, FunctionRef<void(const store::View&)> work);

}  // namespace er::run
