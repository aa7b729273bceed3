#include "identity/change_set.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/bytes.h"
#include "base/interrupt.h"
#include "identity/union_find.h"

namespace er::identity {
namespace {

std::vector<Node> tie_together(std::span<const GlobalId> old_ids, std::span<const Node> clusters) {
  // Where the IDs are dense, as with all of an entity's records, an array is much the smaller and quicker.
  const GlobalId highest = old_ids.empty() ? no_id : std::ranges::max(old_ids);
  std::vector<Node> first_by_id(highest > no_id && highest <= 2 * std::ssize(old_ids) ? highest + 1 : 0, no_node);
  boost::unordered_flat_map<GlobalId, Node> first_by_sparse_id;

  UnionFind sets(static_cast<Node>(clusters.size()));
  for (Node node = 0; node < sets.size(); ++node) {
    check_interrupts();
    if (clusters[node] != no_node) sets.unite(node, clusters[node]);
    const GlobalId id = old_ids[node];
    if (id <= no_id) continue;
    Node& first = first_by_id.empty() ? first_by_sparse_id.try_emplace(id, no_node).first->second : first_by_id[id];
    first = std::min(first, node);
    sets.unite(node, first);
  }
  return std::move(sets).take();
}

}  // namespace

void Claims::add(const Claim& claim) {
  constexpr uint64_t sign = uint64_t{1} << 63;  // er.reconcile's IDs may be negative
  std::string key;
  append_sortable(key, static_cast<uint64_t>(claim.id) ^ sign);
  append_sortable(key, claim.cluster);
  by_id_.add(key, bytes_of(claim));
  cluster_count_ = std::max(cluster_count_, claim.cluster + 1);
}

void Claims::settle(FunctionRef<void(const Claim&)> visit) && {
  struct Sum {
    Claim claim;
    size_t id_number;
  };
  Sorter by_share(workspace_);  // equal shares stay in the order of their IDs and clusters
  size_t id_number = 0;
  Sorter::Reader reader = by_id_.read();
  for (bool more = reader.next(); more;) {
    Sum sum{load<Claim>(reader.payload()), id_number};
    while ((more = reader.next())) {
      const auto claim = load<Claim>(reader.payload());
      if (claim.id != sum.claim.id) ++id_number;
      if (claim.id != sum.claim.id || claim.cluster != sum.claim.cluster) break;
      sum.claim.shared += claim.shared;
    }
    by_share.add(bytes_of(big_endian(~sum.claim.shared)), bytes_of(sum));
  }

  std::vector<bool> is_taken(id_number + 1);
  std::vector<bool> is_served(cluster_count_);
  for (Sorter::Reader sums = by_share.read(); sums.next();) {
    const auto [claim, number] = load<Sum>(sums.payload());
    if (is_taken[number] || is_served[claim.cluster]) continue;
    is_taken[number] = true;
    is_served[claim.cluster] = true;
    visit(claim);
  }
}

void ActionTally::add(std::optional<int64_t> old_id, std::optional<int64_t> cluster) {
  has_several_ids_ = has_several_ids_ || (old_id && id_ && old_id != id_);
  has_several_clusters_ = has_several_clusters_ || (cluster && cluster_ && cluster != cluster_);
  gained_ = gained_ || (!old_id && cluster);
  lost_ = lost_ || (old_id && !cluster);
  if (old_id) id_ = old_id;
  if (cluster) cluster_ = cluster;
}

Action ActionTally::action() const {
  if (!id_) return gained_ ? Action::new_cluster : Action::none;
  if (has_several_clusters_) return has_several_ids_ ? Action::split_and_merge : Action::split;
  if (has_several_ids_) return gained_ ? Action::merge_and_add : Action::merge;
  if (gained_) return Action::add;
  return lost_ ? Action::remove : Action::none;
}

void for_each_change_set(std::span<const GlobalId> old_ids, std::span<const Node> clusters,
                         FunctionRef<void(const ChangeSet&)> visit) {
  // Turns each node's set into a link to the next node of that set. Going down, a set's first node is met last.
  std::vector<Node> next = tie_together(old_ids, clusters);
  std::vector<bool> is_first(next.size());
  for (Node node = 0; node < next.size(); ++node) is_first[node] = next[node] == node;
  for (auto node = static_cast<Node>(next.size()); node-- > 0;) {
    if (is_first[node]) continue;
    const Node first = next[node];
    next[node] = std::exchange(next[first], node);
  }

  for (Node first = 0; first < next.size(); ++first) {
    if (!is_first[first]) continue;
    check_interrupts();
    ChangeSet set{next, first};
    set.for_each_member([&](Node node) {
      set.tally.add(old_ids[node] > no_id ? std::optional(old_ids[node]) : std::nullopt,
                    clusters[node] != no_node ? std::optional<int64_t>(clusters[node]) : std::nullopt);
    });
    visit(set);
  }
}

}  // namespace er::identity
