// How old IDs and new clusters are tied together, and which cluster keeps which ID.
#pragma once

#include <span>

#include "base/function_ref.h"
#include "base/links.h"
#include "base/sorter.h"
#include "identity/policy.h"

namespace er::identity {

// A cluster's claim on an ID.
struct Claim {
  GlobalId id;
  Node cluster;
  uint32_t shared = 1;  // records
};

// Takes claims in any number and order, and adds up those that are repeated.
class Claims {
 public:
  explicit Claims(Workspace& workspace) : workspace_(workspace), by_id_(workspace) {}

  void add(const Claim& claim);

  // Visits the claims that win, each ID and cluster once: by most shared records, then lowest ID, then least cluster.
  void settle(FunctionRef<void(const Claim&)> visit) &&;

 private:
  Workspace& workspace_;
  Sorter by_id_;
  Node cluster_count_ = 0;
};

// Works out a change set's action from its members.
class ActionTally {
 public:
  // A new member has no old ID, and one that has gone has no cluster.
  void add(std::optional<int64_t> old_id, std::optional<int64_t> cluster);

  Action action() const;
  std::optional<int64_t> any_id() const { return id_; }
  std::optional<int64_t> any_cluster() const { return cluster_; }

  // Whether there is at most one old ID and one cluster, so that no claims compete.
  bool is_one_to_one() const { return !has_several_ids_ && !has_several_clusters_; }

 private:
  std::optional<int64_t> id_;
  std::optional<int64_t> cluster_;
  bool has_several_ids_ = false;
  bool has_several_clusters_ = false;
  bool gained_ = false;
  bool lost_ = false;
};

struct ChangeSet {
  // In ascending order.
  template <typename Visit>
  void for_each_member(Visit visit) const {
    visit(first);
    for (Node node = next[first]; node != first; node = next[node]) visit(node);
  }

  std::span<const Node> next;  // the members form a ring
  Node first;
  ActionTally tally = {};
};

// For each node, `old_ids` has an ID, or no_id for a new record, and `clusters` has the least node of its cluster, or
// no_node for a record that has gone. Change sets come in the order of their least nodes.
void for_each_change_set(std::span<const GlobalId> old_ids, std::span<const Node> clusters,
                         FunctionRef<void(const ChangeSet&)> visit);

}  // namespace er::identity
