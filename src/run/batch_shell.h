#pragma once

#include <optional>
#include <string>

#include "run/batch_log.h"
#include "run/session.h"
#include "store/bookkeeping.h"

namespace er::run {

// An open batch, with what it needs to know of the ones before it.
struct OpenBatch {
  OpenBatch(store::Entity& entity, const BatchLog& log, BatchEntry& entry);

  const BatchLog& log;
  BatchEntry& entry;  // by default it keeps the business date in effect
  store::Batch batch;
};

struct BatchCall {
  std::string entity;
  std::string kind;
  Access access = Access::runner;
  Patience patience = Patience::endless();
  std::optional<std::string> comment = {};

  bool rebuilds = false;  // so it mends damage first
                          // Set for calls that leave a `failed` row where that commits nothing else.
  FunctionCallInfo logs_failure_of = nullptr;
};

// Runs one batch as the entity's owner, and logs it and its changes.
void run_batch(const BatchCall& call, FunctionRef<void(OpenBatch&)> work);

// Commits a `failed` row for work that was rolled back, unless the entity is busy or anything else stands in the way.
void log_failure(const std::string& entity, const std::string& kind, int64_t started_at, const std::string& message);

// Runs steps that write nothing, under the caller's snapshot, without the lock.
void read_as_batch(const std::string& entity, Access access, FunctionRef<void(store::Batch&)> work);

// Whether the procedure may end the transaction without committing any work of its caller's.
bool may_commit(FunctionCallInfo call);
void commit();

}  // namespace er::run
