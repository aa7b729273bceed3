#pragma once

#include <optional>
#include <string>

#include "run/batch_log.h"
#include "run/session.h"
#include "store/bookkeeping.h"

namespace er::run {

// An open batch, with what it needs to know of the ones before it.
struct OpenBatch {
  OpenBatch(catalog::Entity& entity, const BatchLog& log, BatchEntry& entry);

  const BatchLog& log;
  BatchEntry& entry;  // by default it keeps the business date in effect
  Batch batch;
};

struct BatchCall {
  std::string entity;
  std::string kind;
  catalog::Access access = catalog::Access::runner;
  Locking locking = Locking::endless();
  std::optional<std::string> comment = {};

  bool rebuilds = false;  // so it mends damage first
                          // Set for calls that leave a `failed` row where that commits nothing else.
  FunctionCallInfo logs_failure_of = nullptr;
};

// Runs one batch as the entity's owner, and logs it and its changes.
void run_batch(const BatchCall& call, FunctionRef<void(OpenBatch&)> work);

// Commits a `failed` row for work that was rolled back, unless the entity is busy or anything else stands in the way.
void log_failure(const std::string& entity, const std::string& kind, int64_t started_at, const std::string& message);

// Lets steps compute under the caller's snapshot, without the lock and without a writer.
void read_entity(const std::string& entity, catalog::Access access, FunctionRef<void(const store::View&)> work);

// Whether the procedure may end the transaction without committing any work of its caller's.
bool may_commit(FunctionCallInfo call);
void commit();

}  // namespace er::run
