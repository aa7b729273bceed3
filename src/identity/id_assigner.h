#pragma once

#include <vector>

#include "identity/change_set.h"
#include "store/scope.h"

namespace er::identity {

// What becomes of a change set.
struct Verdict {
  Action action;
  bool persist = true;
  bool waits = false;  // for a steward: only its deletes apply
};

using Judge = FunctionRef<Verdict(const ChangeSet&)>;

struct AssignedIds {
  store::Counts counts;           // of the rows of xref
  std::vector<GlobalId> changed;  // the IDs that gained or lost a record
  int64_t raised_requests = 0;
};

// Gives the scope's new clusters their IDs, in xref and in the scope. The `granted` claims win over all others.
AssignedIds assign_ids(const store::View& view, store::Output& output, store::Scope& scope,
                       const std::vector<Node>& clusters, Judge judge, std::span<const Claim> granted = {});

}  // namespace er::identity
