#include "identity/reconciler.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/error.h"
#include "identity/change_set.h"
#include "identity/union_find.h"

namespace er::identity {
namespace {

// Decides some whole change sets. The members of each are in ascending order.
void decide_some(const std::vector<Membership>& rows, const Policy& policy, FunctionRef<void(const Fate&)> visit) {
  // A user's IDs may be zero or negative, so each is known here by its first node, counted from 1.
  boost::unordered_flat_map<int64_t, Node> first_with_id(rows.size());
  boost::unordered_flat_map<int64_t, Node> first_in_cluster(rows.size());
  std::vector<GlobalId> old_ids(rows.size(), no_id);
  std::vector<Node> clusters(rows.size(), no_node);
  for (Node node = 0; node < rows.size(); ++node) {
    if (const auto id = rows[node].old_id) old_ids[node] = first_with_id.try_emplace(*id, node).first->second + 1;
    if (const auto in = rows[node].cluster) clusters[node] = first_in_cluster.try_emplace(*in, node).first->second;
  }

  for_each_change_set(old_ids, clusters, [&](ChangeSet& set) {
    const Ruling ruling = policy.ruling(set.action);
    const Membership& first = rows[set.members.front()];
    if (set.clusters.empty()) return visit({std::nullopt, first.old_id, set.action, first.member, ruling.approval});

    if (!ruling.persist) set.claims.clear();
    for (Claim& claim : set.claims) claim.id = rows[claim.id - 1].old_id.value_or(no_id);
    settle_claims(set.claims);
    std::ranges::sort(set.claims, {}, &Claim::cluster);
    auto claim = set.claims.begin();
    for (const Node cluster : set.clusters) {
      std::optional<int64_t> kept_id;
      if (claim != set.claims.end() && claim->cluster == cluster) kept_id = (claim++)->id;
      visit({rows[cluster].cluster, kept_id, set.action, first.member, ruling.approval});
    }
  });
}

// A row's old ID and cluster, in half the bytes of the row. A byte after a single number says which it is.
void pack_ends(const Membership& row, std::string& out) {
  out.clear();
  if (row.old_id) out += bytes_of(*row.old_id);
  if (row.cluster) out += bytes_of(*row.cluster);
  if (!row.old_id || !row.cluster) out += row.old_id ? 'o' : 'c';
}

Membership unpack_ends(int64_t member, std::string_view ends) {
  const auto first = load<int64_t>(ends);
  if (ends.size() == 2 * sizeof first) return {member, first, load<int64_t>(ends, sizeof first)};
  return ends.back() == 'o' ? Membership{member, first, std::nullopt} : Membership{member, std::nullopt, first};
}

}  // namespace

void Reconciler::add(const Membership& membership) {
  members_.add(membership.member);
  if (membership.old_id) ids_.add(*membership.old_id);
  if (membership.cluster) clusters_.add(*membership.cluster);
  memberships_.add(membership);
}

void Reconciler::refuse_repeats() {
  NumberSlots members(members_);
  std::vector<bool> seen(members.size());
  memberships_.for_each(
      [&](const Membership& row) {
        const Node node = members.node_of(row.member);
        if (seen[node]) {
          throw Error(sqlstate::unique_violation, concat("member ", row.member, " is repeated"),
                      "Give one row for each member, with its one old ID and its one cluster.");
        }
        seen[node] = true;
      },
      [&](const Membership& row) { members.prefetch(row.member); });
}

// The key is a number for the change set, then the member.
void Reconciler::sort_into_change_sets(Sorter& sorter) {
  NumberSlots ids(ids_);
  NumberSlots clusters(clusters_);
  UnionFind sets(ids.size() + clusters.size());
  memberships_.for_each(
      [&](const Membership& row) {
        if (row.old_id && row.cluster)
          sets.unite(ids.node_of(*row.old_id), ids.size() + clusters.node_of(*row.cluster));
      },
      [&](const Membership& row) {
        if (row.old_id) sets.prefetch(ids.prefetch(*row.old_id));
        if (row.cluster) sets.prefetch(ids.size() + clusters.prefetch(*row.cluster));
      });
  const std::vector<Node> set_of = std::move(sets).take();

  const bool is_short = members_.offset_of(members_.greatest) <= UINT32_MAX;  // the sorter is quickest on 8 bytes
  std::string key;
  std::string ends;
  memberships_.for_each(
      [&](const Membership& row) {
        if (!row.old_id && !row.cluster) return;
        key.clear();
        append_sortable(key,
                        set_of[row.old_id ? ids.node_of(*row.old_id) : ids.size() + clusters.node_of(*row.cluster)]);
        const uint64_t offset = members_.offset_of(row.member);
        is_short ? append_sortable(key, static_cast<uint32_t>(offset)) : append_sortable(key, offset);
        pack_ends(row, ends);
        sorter.add(key, ends);
      },
      [&](const Membership& row) {
        if (row.old_id || row.cluster)
          prefetch_memory(
              &set_of[row.old_id ? ids.prefetch(*row.old_id) : ids.size() + clusters.prefetch(*row.cluster)]);
      });
}

void Reconciler::decide(const Policy& policy, FunctionRef<void(const Fate&)> visit) {
  refuse_repeats();
  Sorter sorter(workspace_);
  sort_into_change_sets(sorter);

  std::vector<Membership> rows;
  Node last_set = no_node;
  for (Sorter::Reader reader = sorter.read(); reader.next();) {
    const auto set = load_sortable<Node>(reader.key());
    if (set != std::exchange(last_set, set) && rows.size() >= workspace_.block_rows) {
      decide_some(rows, policy, visit);
      rows.clear();
    }
    const std::string_view member = reader.key().substr(sizeof set);
    const uint64_t offset =
        member.size() == sizeof(uint32_t) ? load_sortable<uint32_t>(member) : load_sortable<uint64_t>(member);
    rows.push_back(unpack_ends(members_.number_at(offset), reader.payload()));
  }
  decide_some(rows, policy, visit);
}

}  // namespace er::identity
