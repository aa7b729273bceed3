// How old IDs and new clusters are tied together, and which cluster keeps which ID.
#pragma once

#include <span>
#include <vector>

#include "base/function_ref.h"
#include "base/links.h"
#include "identity/policy.h"

namespace er::identity {

// A cluster's claim on an ID.
struct Claim {
  GlobalId id;
  Node cluster;
  uint32_t shared = 1;  // records
};

// Adds up repeated claims, and leaves only those that win, each ID and cluster once: by most shared records, then
// lowest ID, then least cluster.
void settle_claims(std::vector<Claim>& claims);

struct ChangeSet {
  std::vector<Node> members;   // ascending
  std::vector<Node> clusters;  // ascending
  std::vector<Claim> claims;   // one for each member that has both an old ID and a cluster
  Action action = Action::none;
};

// For each node, `old_ids` has an ID, or one that is not positive for a new record, and `clusters` has the least
// node of its cluster, or no_node for a record that has gone. Change sets come in the order of their least nodes.
void for_each_change_set(std::span<const GlobalId> old_ids, std::span<const Node> clusters,
                         FunctionRef<void(ChangeSet&)> visit);

}  // namespace er::identity
