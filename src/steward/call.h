// What all of a steward's calls share. Each is a batch: it moves records, may leave a decision, matches again
// around what moved, and publishes.
#pragma once

#include "identity/policy.h"
#include "pg/arguments.h"
#include "run/batch.h"
#include "steward/regrouping.h"

namespace er::steward {

struct Call {
  // Leaves a decision that holds each group together. With `sides`, groups on different ones are kept apart.
  int64_t decide(const RecordLists& groups, const std::vector<int32_t>& sides = {});

  // Stores the new clusters. The regrouping cannot be used after this.
  void carry_out(Regrouping& regrouping, const Regrouping::Order& order);

  const pg::Arguments& arguments;  // the entity is the first, and the comment the last
  run::Batch& batch;
  const char* kind;
  const identity::Policy policy;
  RecordList to_match = {};
  std::vector<GlobalId> to_publish = {};
};

Datum run_call(FunctionCallInfo info, const char* kind, FunctionRef<void(Call&)> work);

}  // namespace er::steward
