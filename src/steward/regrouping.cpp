#include "steward/regrouping.h"

#include <algorithm>
#include <map>

#include "base/vectors.h"

namespace er::steward {

void gather_live_entity(store::Scope& scope, const store::Entity& entity, GlobalId id) {
  const size_t count_before = scope.gathered_count();
  scope.gather_entity(id);
  if (scope.gathered_count() > count_before) return;
  throw Error(sqlstate::undefined_object, concat("entity ", quoted_name(entity.name()), " has no live ID ", id),
              "If it was merged or split, er.resolve gives the IDs that its records have now.");
}

void Regrouping::note_gathered() {
  while (const pg::RowView* record = scope_.next_gathered()) {
    const store::RecordNo number = records_.emplace_back(scope_.layout().number_of(*record));
    members_[id_of(number)].push_back(number);
  }
}

const Group& Regrouping::records() {
  note_gathered();
  std::ranges::sort(records_);
  return records_;
}

Group Regrouping::members_of(GlobalId id) {
  note_gathered();
  Group members = members_[id];
  std::ranges::sort(members);
  return members;
}

Group Regrouping::take_entity(GlobalId id) {
  gather_live_entity(scope_, batch_.entity, id);
  return members_of(id);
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
  note_gathered();
  std::vector<Group> groups;
  for (auto entity = members_.upper_bound(no_id); entity != members_.end(); ++entity) {
    Group left = members_of(entity->first);
    std::erase_if(left, [&](store::RecordNo record) { return std::ranges::binary_search(leaving, record); });
    if (!left.empty()) groups.push_back(std::move(left));
  }
  return groups;
}

store::Counts Regrouping::carry_out(const Order& order) {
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
