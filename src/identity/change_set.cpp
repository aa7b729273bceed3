#include "identity/change_set.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <tuple>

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

Action action_of(const ChangeSet& set, std::span<const GlobalId> old_ids, std::span<const Node> clusters) {
  GlobalId any_id = no_id;
  bool has_several_ids = false;
  bool gained = false;
  bool lost = false;
  for (const Node node : set.members) {
    const bool is_old = old_ids[node] > no_id;
    has_several_ids = has_several_ids || (is_old && any_id != no_id && any_id != old_ids[node]);
    if (is_old) any_id = old_ids[node];
    gained = gained || (!is_old && clusters[node] != no_node);
    lost = lost || (is_old && clusters[node] == no_node);
  }
  if (any_id == no_id) return gained ? Action::new_entity : Action::none;
  if (set.clusters.size() > 1) return has_several_ids ? Action::split_and_merge : Action::split;
  if (has_several_ids) return gained ? Action::merge_and_add : Action::merge;
  if (gained) return Action::add;
  return lost ? Action::remove : Action::none;
}

}  // namespace

void settle_claims(std::vector<Claim>& claims) {
  const auto ends = [](const Claim& claim) { return std::pair(claim.id, claim.cluster); };
  std::ranges::sort(claims, {}, ends);
  size_t count = 0;
  for (const Claim& claim : claims) {
    if (count > 0 && ends(claims[count - 1]) == ends(claim)) {
      claims[count - 1].shared += claim.shared;
    } else {
      claims[count++] = claim;
    }
  }
  claims.resize(count);
  if (count < 2) return;

  std::ranges::stable_sort(claims, std::greater(), &Claim::shared);
  boost::unordered_flat_set<GlobalId> taken_ids;
  boost::unordered_flat_set<Node> served_clusters;
  count = 0;
  for (const Claim& claim : claims) {
    if (taken_ids.contains(claim.id) || !served_clusters.insert(claim.cluster).second) continue;
    taken_ids.insert(claim.id);
    claims[count++] = claim;
  }
  claims.resize(count);
}

void for_each_change_set(std::span<const GlobalId> old_ids, std::span<const Node> clusters,
                         FunctionRef<void(ChangeSet&)> visit) {
  // Turns each node's set into a link to the next node of that set. Going down, a set's first node is met last.
  std::vector<Node> next = tie_together(old_ids, clusters);
  std::vector<bool> is_first(next.size());
  for (Node node = 0; node < next.size(); ++node) is_first[node] = next[node] == node;
  for (auto node = static_cast<Node>(next.size()); node-- > 0;) {
    if (is_first[node]) continue;
    const Node first = next[node];
    next[node] = std::exchange(next[first], node);
  }

  ChangeSet set;
  for (Node first = 0; first < next.size(); ++first) {
    if (!is_first[first]) continue;
    check_interrupts();
    set.members.clear();
    set.clusters.clear();
    set.claims.clear();
    Node node = first;
    do {
      set.members.push_back(node);
      if (clusters[node] == node) set.clusters.push_back(node);
      if (clusters[node] != no_node && old_ids[node] > no_id) set.claims.push_back({old_ids[node], clusters[node]});
      node = next[node];
    } while (node != first);
    set.action = action_of(set, old_ids, clusters);
    visit(set);
  }
}

}  // namespace er::identity
