#include <algorithm>
#include <tuple>

#include "model/reference.h"

namespace er::test {
namespace {

Id id_in(const std::map<Key, Id>& ids, const Key& key) { return ids.contains(key) ? ids.at(key) : no_id; }

bool overlap(const Group& a, const Group& b) {
  return std::ranges::any_of(a, [&](const Key& key) { return b.contains(key); });
}

std::string action_of(const ChangeSet& set, const State& state) {
  const auto has_no_id = [&](const Key& key) { return id_in(state.xref, key) == no_id; };
  const bool gains = std::ranges::any_of(set.records(), has_no_id);
  if (set.before.empty()) return "new";
  if (set.after.size() > 1) return set.before.size() == 1 ? "split" : "split_and_merge";
  if (set.before.size() > 1) return gains ? "merge_and_add" : "merge";
  if (gains) return "add";
  return set.after.contains(set.before.begin()->second) ? "" : "delete";
}

std::vector<ChangeSet> change_sets(const State& state, const std::set<Group>& clusters) {
  const std::map<Id, Group> entities = state.entities();
  std::map<Key, const Group*> cluster_of;
  for (const Group& cluster : clusters) {
    for (const Key& key : cluster) cluster_of[key] = &cluster;
  }

  std::vector<ChangeSet> sets;
  Group visited;
  const std::function<void(const Key&)> visit = [&](const Key& key) {
    if (!visited.insert(key).second) return;
    if (const Id id = id_in(state.xref, key); id != no_id) {
      sets.back().before[id] = entities.at(id);
      std::ranges::for_each(entities.at(id), visit);
    }
    if (cluster_of.contains(key)) {
      sets.back().after.insert(*cluster_of[key]);
      std::ranges::for_each(*cluster_of[key], visit);
    }
  };
  for (const auto& [key, record] : state.records) {
    if (visited.contains(key) || (!cluster_of.contains(key) && id_in(state.xref, key) == no_id)) continue;
    sets.emplace_back();
    visit(key);
    sets.back().action = action_of(sets.back(), state);
  }
  return sets;
}

// Gives clusters the IDs that `claims` has for their records: most shared records first, then the lowest ID, then the
// cluster with the least record. Each ID and each cluster is taken once.
void hand_out(std::map<Group, Id>& ids, const std::set<Group>& clusters, const std::map<Key, Id>& claims) {
  std::set<std::tuple<ptrdiff_t, Id, Group>> pairs;
  for (const Group& cluster : clusters) {
    for (const Key& key : cluster) {
      const Id id = id_in(claims, key);
      const auto shared = std::ranges::count_if(cluster, [&](const Key& other) { return id_in(claims, other) == id; });
      if (id != no_id) pairs.emplace(-shared, id, cluster);
    }
  }
  std::set<Id> taken;
  for (const auto& [cluster, id] : ids) taken.insert(id);
  for (const auto& [shared, id, cluster] : pairs) {
    if (!ids.contains(cluster) && taken.insert(id).second) ids[cluster] = id;
  }
}

void follow_direct_deletes(State& state, const World& world) {
  const auto is_in = [&](const Key& key) {
    return !state.records.contains(key) || state.records.at(key).state == Record::active;
  };
  std::erase_if(state.decisions, [&](const Decision& decision) {
    return !decision.deleted.empty() && std::ranges::all_of(decision.deleted, is_in);
  });
  for (const auto& [id, members] : state.entities()) {
    Decision hold;
    hold.withheld = members;
    for (const Key& key : members) {
      const Source& source = world.sources.at(key.source);
      const bool is_direct = source.delete_mode == "direct" && !source.is_dropped;
      if (is_direct && state.records.at(key).state == Record::deleted) hold.deleted.insert(key);
    }
    if (!hold.deleted.empty()) state.decisions.push_back(hold);
  }
}

// Deletes apply even while their change set waits. An entity that has lost all its records leaves its ID with them.
void note_deaths(State& state) {
  for (const auto& [id, members] : state.entities()) {
    if (std::ranges::any_of(members, [&](const Key& key) { return state.is_active(key); })) continue;
    for (const Key& key : members) state.died_with[key] = id;
  }
}

// The clusters of the change sets that go ahead, and their IDs.
struct Assignment {
  void add(const ChangeSet& set, const State& state, bool persists) {
    clusters.insert(set.after.begin(), set.after.end());
    if (!persists && !set.action.empty()) return;
    std::map<Group, Id> kept;
    for (const Group& cluster : set.after) kept.insert(ids.extract(cluster));
    hand_out(kept, set.after, state.xref);
    for (const Group& cluster : set.after) {
      if (!kept.contains(cluster)) may_reclaim.insert(cluster);
    }
    ids.merge(kept);
  }

  void apply(State& state) {
    hand_out(ids, may_reclaim, state.died_with);
    Id next = first_unnamed_id;
    for (const auto& [key, id] : state.xref) next = std::max(next, id + 1);
    for (const Group& cluster : clusters) {
      const Id id = ids.contains(cluster) ? ids[cluster] : next++;
      for (const Key& key : cluster) state.xref[key] = id;
      std::erase_if(state.died_with,
                    [&](const auto& claim) { return claim.second == id || cluster.contains(claim.first); });
    }
  }

  std::map<Group, Id> ids = {};
  std::set<Group> clusters = {};
  std::set<Group> may_reclaim = {};
};

}  // namespace

Group ChangeSet::records() const {
  Group all;
  for (const Group& cluster : after) all.insert(cluster.begin(), cluster.end());
  return all;
}

std::map<Id, Group> State::entities() const {
  std::map<Id, Group> all;
  for (const auto& [key, id] : xref) {
    if (id != no_id) all[id].insert(key);
  }
  return all;
}

Policy effective_policy(const World& world, const std::string& action) {
  if (!world.policies.contains(action)) return {};
  Policy policy = world.policies.at(action);
  if (action == "add" || action == "delete") policy.persists = true;
  if (action == "delete") policy.needs_approval = false;
  if (action == "split" || action == "split_and_merge") {
    const Policy& other = world.policies.at(action == "split" ? "split_and_merge" : "split");
    if (other.persists && other.needs_approval) policy.persists = policy.needs_approval = true;
  }
  if (action == "merge_and_add" || action == "split_and_merge") {
    policy.needs_approval |= world.policies.at("merge").needs_approval;
  }
  return policy;
}

void merge(State& state, const World& world, const std::function<std::set<Group>()>& clusters) {
  follow_direct_deletes(state, world);
  note_deaths(state);
  std::vector<ChangeSet> requests;
  Assignment assignment;
  for (ChangeSet& set : change_sets(state, clusters())) {
    const Group records = set.records();
    const Policy policy = effective_policy(world, set.action);
    const bool replaces_request = !set.action.empty() && set.action != "delete" &&
                                  std::ranges::any_of(state.requests, [&](const ChangeSet& request) {
                                    return overlap(request.records(), records);
                                  });
    if (!policy.needs_approval && !replaces_request) {
      assignment.add(set, state, policy.persists);
      continue;
    }
    for (const Key& key : records) state.xref.try_emplace(key, no_id);
    for (auto& [id, members] : set.before)
      std::erase_if(members, [&](const Key& key) { return !records.contains(key); });
    requests.push_back(set);
  }
  std::erase_if(state.xref, [&](const auto& member) { return !state.is_active(member.first); });
  state.requests = requests;
  assignment.apply(state);
}

void regroup(State& state, const std::set<Group>& groups, bool persists, const std::map<Group, Id>& granted) {
  Assignment assignment{.ids = granted};
  for (const ChangeSet& set : change_sets(state, groups)) assignment.add(set, state, persists);
  assignment.apply(state);
}

std::map<Id, std::string> actions_between(const State& before, const State& after) {
  std::set<Group> clusters;
  for (const auto& [id, members] : after.entities()) clusters.insert(members);
  std::map<Id, std::string> actions;
  for (const ChangeSet& set : change_sets(before, clusters)) {
    for (const auto& [id, members] : set.before) actions[id] = set.action;
    for (const Group& cluster : set.after) actions[after.xref.at(*cluster.begin())] = set.action;
  }
  return actions;
}

bool is_current(const ChangeSet& request, const State& state) {
  std::map<Id, Group> entities = state.entities();
  Group waiting = request.records();
  for (const auto& [id, members] : request.before) {
    if (entities[id] != members) return false;
    for (const Key& key : members) waiting.erase(key);
  }
  return std::ranges::all_of(waiting,
                             [&](const Key& key) { return state.xref.contains(key) && state.xref.at(key) == no_id; });
}

void forget(State& state, const Group& erased) {
  const auto is_erased = [&](const Key& key) { return erased.contains(key); };
  const auto has_erased = [&](const Pair& pair) { return is_erased(pair.first) || is_erased(pair.second); };
  for (const Key& key : erased) {
    state.records.erase(key);
    state.rejects.erase(key);
    state.xref.erase(key);
    state.died_with.erase(key);
  }
  for (auto* rows : {&state.addresses, &state.waiting_addresses}) {
    std::erase_if(*rows, [&](const auto& row) { return is_erased({row.first.source, row.second.owner}); });
  }
  std::erase_if(state.pairs, [&](const auto& scored) { return has_erased(scored.first); });
  std::erase_if(state.reviews, [&](const Review& review) { return has_erased(review.pair); });
  std::erase_if(state.requests,
                [&](const ChangeSet& request) { return std::ranges::includes(erased, request.records()); });
  std::erase_if(state.decisions, [&](const Decision& decision) {
    Group records = decision.withheld;
    for (const Group& group : decision.groups) records.insert(group.begin(), group.end());
    return records.empty() ? is_erased(decision.carrier) : std::ranges::includes(erased, records);
  });
}

}  // namespace er::test
