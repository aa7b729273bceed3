// The moves that stewards make.
#include <algorithm>

#include "model/series.h"

namespace er::test {
namespace {

Group united(Group group, Group others) {
  group.merge(others);
  return group;
}

}  // namespace

// Those outside the background.
Group Series::records_at_hand() const {
  Group records;
  for (const auto& [key, id] : state_.xref) {
    if (key.key[0] == 'k') records.insert(key);
  }
  return records;
}

// no_id if the record that it hits waits for one.
Id Series::any_id() {
  const Group records = records_at_hand();
  return records.empty() ? no_id : state_.xref.at(any_of(records));
}

// At least one.
Group Series::some_of(const Group& records, size_t rarity) {
  Group some = {any_of(records)};
  std::ranges::copy_if(records, std::inserter(some, some.end()), [&](const Key&) { return one_in(rarity); });
  return some;
}

void Series::decide(const std::vector<Group>& groups, const std::vector<Group>& sides) {
  Decision& decision = state_.decisions.emplace_back();
  decision.groups = groups;
  decision.sides = sides;
}

// Where new rules or staged records are waiting, the hub may leave the rest to the next run.
void Series::finish_call(Id batch, Batch::Kind kind) {
  const bool has_merged =
      !hub_.rows(concat("SELECT FROM m.batch_steps JOIN m.batches USING (batch_id) WHERE step = 'merge' ",
                        "AND (kind <> 'merge' OR step_no > 1) AND batch_id = ", batch))
           .empty();
  if (has_merged || is_settled()) merge_clusters();
  checker_.name_new_ids(state_);
  Tables tables = all_tables();
  // References follow their targets at the next run.
  if (!is_settled() || world_.reference) checker_.read_published(tables);
  finish(batch, kind, tables);
}

void Series::join(Id batch, const Group& records, Id keep_id) {
  std::map<Group, Id> kept;
  if (keep_id != no_id) kept[records] = keep_id;
  regroup(state_, {records}, world_.policies["merge"].persists_manually, kept);
  decide({records}, {});
  finish_call(batch);
}

// The records become one entity, apart from those that they leave, which keep their IDs.
void Series::gather(Id batch, const Group& records, const std::string& action, Id target) {
  std::map<Group, Id> kept;
  std::vector<Group> groups = {records};
  Group left_behind;
  for (auto [id, members] : state_.entities()) {
    if (std::erase_if(members, [&](const Key& key) { return records.contains(key); }) == 0 || members.empty()) continue;
    kept[groups.emplace_back(members)] = id;
    left_behind.merge(members);
  }
  if (target != no_id) kept[records] = target;
  const bool persists = world_.policies[action].persists_manually;
  regroup(state_, {groups.begin(), groups.end()}, persists, persists ? kept : decltype(kept)());
  decide(groups, {records, left_behind});
  finish_call(batch);
}

void Series::merge_entities() {
  const Id id = any_id();
  const Id other = any_id();
  if (id == other || id == no_id || other == no_id) return;
  const Id keep_id = one_in(3) ? id : no_id;
  join(hub_.call("merge", concat("'{", id, ",", other, "}'", keep_id != no_id ? concat(", ", id) : "")),
       united(state_.entities().at(id), state_.entities().at(other)), keep_id);
}

void Series::split_entity() {
  const Id id = any_id();
  if (id == no_id) return;
  const Group members = state_.entities().at(id);
  const Group taken = some_of(members, 3);
  if (taken != members) gather(hub_.call("split", concat(id, ", ", array_of(taken))), taken, "split");
}

void Series::move_records() {
  if (records_at_hand().empty()) return;
  const Group records = some_of(records_at_hand(), 10);
  const Id target = one_in(2) ? any_id() : no_id;
  if (target == no_id) return gather(hub_.call("create_group", array_of(records)), records, "create");
  gather(hub_.call("rearrange", concat(array_of(records), ", ", target)), united(records, state_.entities().at(target)),
         "rearrange", target);
}

void Series::answer_request() {
  if (state_.requests.empty()) return;
  const ChangeSet request = any_of(state_.requests);
  const std::string id =
      hub_.value(concat("SELECT request_id FROM m.requests WHERE status = 'pending' AND ",
                        "feed.line_of(action, records_after) = ", literal(line_of(request, state_))));
  if (!is_current(request, state_)) {
    require(hub_.refusal("approve", id).has_value(), "a request cannot be approved once its records are regrouped");
    return checker_.nothing_changed();
  }
  std::erase(state_.requests, request);
  one_in(3) ? reject(id, request) : approve(id, request);
}

void Series::approve(const std::string& id, const ChangeSet& request) {
  std::map<Group, Id> kept;
  std::string arguments = id;
  if (const Id keep_id = state_.xref.at(any_of(request.records())); keep_id != no_id && one_in(3)) {
    const Group& members = request.before.at(keep_id);
    const auto shared = [&](const Group& cluster) {
      return std::ranges::count_if(cluster, [&](const Key& key) { return members.contains(key); });
    };
    kept[std::ranges::max(request.after, {}, shared)] = keep_id;
    arguments += concat(", keep_id => ", keep_id);
  }
  regroup(state_, request.after, effective_policy(world_, request.action).persists, kept);
  finish_call(hub_.call("approve", arguments));
}

void Series::reject(const std::string& id, const ChangeSet& request) {
  std::set<Group> groups;
  for (const Key& key : request.records()) {
    groups.insert(state_.xref.at(key) == no_id ? Group{key} : request.before.at(state_.xref.at(key)));
  }
  regroup(state_, groups, /*persists=*/true, {});
  decide({groups.begin(), groups.end()}, {groups.begin(), groups.end()});
  finish_call(hub_.call("reject", id));
}

void Series::answer_review() {
  if (state_.reviews.empty()) return;
  const Review review = any_of(state_.reviews);
  std::erase(state_.reviews, review);
  const auto& [a, b] = review.pair;
  const bool is_match = one_in(2);
  const std::string id = hub_.value(concat("SELECT review_id FROM m.reviews WHERE ARRAY[(source_a, key_a), ",
                                           "(source_b, key_b)]::text = ", array_of({a, b}), "::text"));
  const Id batch = hub_.call("review", id + (is_match ? ", true" : ", false"));

  // The two share an ID, or have none, only while a request waits.
  const auto entity_of = [&](const Key& key, bool is_alone) {
    return is_alone || state_.xref.at(key) == no_id ? Group{key} : state_.entities().at(state_.xref.at(key));
  };
  const bool are_alone = !is_match && state_.xref.at(a) == state_.xref.at(b);
  const std::vector<Group> groups = {entity_of(a, are_alone), entity_of(b, are_alone)};
  if (is_match) return join(batch, united(groups[0], groups[1]), no_id);
  decide(groups, groups);
  finish_call(batch);
}

// It goes with the record of the pin or the value that it replaces, else with the most preferred.
void Series::override_value() {
  const Id id = any_id();
  if (id == no_id || !is_settled()) return;
  const Group members = state_.entities().at(id);
  Decision pin;
  pin.attribute = any_of(std::array{name, email, tax, boss});
  pin.value = one_in(5) ? Value() : pin.attribute == boss ? random_key().key : std::to_string(5 + below(3));
  const std::optional<Key> winner = winners_of(members, state_, world_)[pin.attribute];
  const bool has_value = winner && state_.records.at(*winner).values[pin.attribute];
  pin.carrier = has_value ? *winner : least_preferred_first(members, world_).back();
  for (const Decision& earlier : state_.decisions) {
    if (members.contains(earlier.carrier) && earlier.attribute == pin.attribute) pin.carrier = earlier.carrier;
  }
  state_.decisions.push_back(pin);
  finish_call(
      hub_.call("override", concat(id, ", ", literal(attribute_names[pin.attribute]), ", ", literal(pin.value))));
}

void Series::release_decision() {
  if (state_.decisions.empty()) return;
  const size_t position = below(state_.decisions.size());
  state_.decisions.erase(state_.decisions.begin() + static_cast<ptrdiff_t>(position));
  finish_call(
      hub_.call("release", hub_.value(concat("SELECT decision_id FROM m.decisions ORDER BY 1 OFFSET ", position))));
}

}  // namespace er::test
