#include "steward/regrouping.h"

#include <algorithm>
#include <map>

#include "base/vectors.h"
#include "store/bookkeeping.h"

namespace er::steward {

const Group& Regrouping::records() {
  while (const pg::RowView* record = scope_.next_gathered()) records_.push_back(scope_.layout().number_of(*record));
  sort_and_drop_repeats(records_);
  return records_;
}

Group Regrouping::members_of(GlobalId id) {
  Group members;
  std::ranges::copy_if(records(), std::back_inserter(members),
                       [&](store::RecordNo record) { return id_of(record) == id; });
  return members;
}

Group Regrouping::take_entity(GlobalId id) {
  Group members;
  scope_.gather_entity(id);
  scope_.xref().find(store::Xref::by_id, {Int64GetDatum(id)}, [&](const pg::StoredRow& member) {
    const pg::StoredRow* record = scope_.records().first(store::Records::by_key, {member[0], member[1]});
    if (record != nullptr) members.push_back(scope_.layout().number_of(*record));
  });
  if (members.empty()) {
    throw Error(sqlstate::undefined_object,
                concat("entity ", quoted_name(batch_.entity.name()), " has no live ID ", id),
                "If it was merged or split, er.resolve gives the IDs that its records have now.");
  }
  std::ranges::sort(members);
  return members;
}

Group Regrouping::take_records(std::span<const NamedRecord> names) {
  Group group;
  for (const auto& [source, key] : names) {
    const pg::StoredRow* record = scope_.records().keyed(pg::make_text(source), pg::make_text(key));
    if (record != nullptr) take(group.emplace_back(scope_.layout().number_of(*record)));
    if (record == nullptr || id_of(group.back()) == no_id) {
      throw Error(sqlstate::undefined_object,
                  concat("source ", quoted_name(source), " has no active record ", quoted_name(key)),
                  "Name records as the entity's table \"xref\" lists them.");
    }
  }
  sort_and_drop_repeats(group);
  return group;
}

std::string Regrouping::name_of(store::RecordNo record) {
  const pg::RowView row = *peek(record);
  return concat("record ", quoted_name(scope_.layout().key_of(row)), " of source ",
                quoted_name(scope_.layout().source_of(row)));
}

std::vector<Group> Regrouping::remainders(const Group& leaving) {
  std::map<GlobalId, Group> entities;
  for (const store::RecordNo record : records()) {
    if (id_of(record) > no_id && !std::ranges::binary_search(leaving, record))
      entities[id_of(record)].push_back(record);
  }
  std::vector<Group> groups;
  groups.reserve(entities.size());
  for (auto& [id, members] : entities) groups.push_back(std::move(members));
  return groups;
}

store::Counts Regrouping::carry_out(const Order& order) {
  records();
  scope_.seal([](Node, pg::RowView) {});
  std::vector<Node> clusters(scope_.size(), no_node);
  for (const Group& group : order.groups) {
    Node least = no_node;
    for (const store::RecordNo record : group) least = std::min(least, scope_.node_of(record));
    for (const store::RecordNo record : group) clusters[scope_.node_of(record)] = least;
  }

  std::map<Node, GlobalId> kept_ids;
  for (const auto& [id, group] : order.kept_ids) kept_ids[clusters[scope_.node_of(order.groups[group].front())]] = id;

  return identity::assign_ids(batch_, scope_, clusters, [&](const identity::ChangeSet& set) {
    using identity::Action;
    if (set.action == Action::none) return identity::Verdict{set.action};
    identity::Verdict verdict{order.action == Action::none ? set.action : order.action, order.persist};
    for (const Node cluster : set.clusters) {
      if (const auto kept = kept_ids.find(cluster); kept != kept_ids.end())
        verdict.granted.push_back({kept->second, cluster});
    }
    return verdict;
  });
}

}  // namespace er::steward
