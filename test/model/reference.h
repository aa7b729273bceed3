// The hub as its manual describes it, with no regard for speed: each step works everything out afresh.
#pragma once

#include <cstdint>
#include <functional>

#include "model/world.h"

namespace er::test {

using Id = int64_t;
inline constexpr Id no_id = 0;

struct Record {
  enum State { active, withheld, deleted };

  Values raw;
  Values values;
  int version = 0;
  State state = active;
  bool lacks_boss = false;

  bool operator==(const Record&) const = default;
};

// It does one of three things.
struct Decision {
  std::vector<Group> groups;  // holds each of these together,
  std::vector<Group> sides;   // and these apart

  Group withheld;  // keeps these out while any of `deleted` is gone
  Group deleted;

  Attribute attribute = name;  // pins a value for the entity that `carrier` is in
  Value value;
  Key carrier;

  bool operator==(const Decision&) const = default;
};

// Old IDs and new clusters, tied together by shared records.
struct ChangeSet {
  std::string action;  // empty if nothing changes
  std::map<Id, Group> before;
  std::set<Group> after;

  Group records() const;
  bool operator==(const ChangeSet&) const = default;
};

struct Review {
  Pair pair;
  std::string rule;

  bool operator==(const Review&) const = default;
};

// All that a rollback brings back.
struct State {
  int today = 0;         // the as_of in effect
  QualityRules quality;  // those in effect
  std::map<Key, Record> records;
  std::map<Key, Address> addresses;
  std::map<Key, Address> waiting_addresses;
  std::map<Key, std::vector<Incoming>> rejects;
  std::map<Pair, int> pairs;
  std::multiset<std::pair<std::string, size_t>> common_keys;  // the rule, and how many records share it
  std::vector<Review> reviews;
  std::map<Key, Id> xref;           // no_id while a record waits for approval
  std::map<Key, Id> died_with;      // the IDs that deleted records may reclaim
  std::vector<Decision> decisions;  // oldest first
  std::vector<ChangeSet> requests;  // the pending ones
  std::multiset<std::string> model;
  std::string model_training;

  bool is_active(const Key& key) const;
  bool doubts(const Record& record) const { return quality.doubts_phone && record.values[phone] == doubtful_phone; }
  std::map<Id, Group> entities() const;
  bool operator==(const State&) const = default;
};

// Reads the sources that are asked for, and takes every record through `state.quality` and the reference.
void stage(State& state, const World& world, const std::set<std::string>& asked_for);

void read_pairs(State& state, const World& world);

// Returns the clusters, and notes the reviews and common keys.
std::set<Group> match(State& state, const World& world);

Policy effective_policy(const World& world, const std::string& action);

// The hub chooses the numbers of new IDs. Until the reference is told them, they are numbered from here.
inline constexpr Id first_unnamed_id = 1'000'000'000;

// `clusters` does what `match` does.
void merge(State& state, const World& world, const std::function<std::set<Group>()>& clusters);

// Makes each group an entity, as a steward says. `granted` has the IDs that groups get whatever the others share.
void regroup(State& state, const std::set<Group>& groups, bool persists, const std::map<Group, Id>& granted);

// For each ID that a merge changed.
std::map<Id, std::string> actions_between(const State& before, const State& after);

// Whether its records have the IDs that they had, and nobody else has.
bool is_current(const ChangeSet& request, const State& state);

// Leaves no trace of the records.
void forget(State& state, const Group& erased);

// For each attribute, the record whose value survives, if any does.
using Winners = std::array<std::optional<Key>, 6>;
Winners winners_of(const Group& entity, const State& state, const World& world);

// In the order in which the survivorship rules get them.
std::vector<Key> least_preferred_first(const Group& entity, const World& world);

Values golden_values(const Group& entity, const State& state, const World& world);
Id id_of_boss(const Group& entity, const State& state, const World& world);

}  // namespace er::test
