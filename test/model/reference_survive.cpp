#include <algorithm>

#include "model/reference.h"

namespace er::test {
namespace {

constexpr ptrdiff_t worst = -1000;

// A step keeps the records that rank highest.
ptrdiff_t rank(Technique technique, Attribute target, const Key& key, const std::vector<Key>& left,
               const State& state) {
  const Values& values = state.records.at(key).values;
  const Value& value = values[target];
  const ptrdiff_t frequency =
      std::ranges::count_if(left, [&](const Key& other) { return state.records.at(other).values[target] == value; });
  switch (technique) {
    case Technique::longest:
      return value ? std::ssize(*value) : worst;
    case Technique::shortest:
      return value ? -std::ssize(*value) : worst;
    case Technique::most_frequent:
      return frequency;
    case Technique::most_frequent_nonblank:
      return value ? frequency : worst;
    case Technique::latest:
      return values[seen] ? std::stoi(*values[seen]) : worst;
    case Technique::max:
      return values[tax] ? std::stoi(*values[tax]) : worst;
    case Technique::prefer_b:
      return key.source == "b" ? 0 : worst;
  }
  return worst;
}

std::optional<Key> winner(const SurvivorshipRule& rule, std::vector<Key> left, const State& state) {
  if (!rule.includes_missing && rule.steps.front() != Technique::most_frequent) {
    std::erase_if(left, [&](const Key& key) {
      return std::ranges::none_of(rule.target,
                                  [&](Attribute a) { return state.records.at(key).values[a].has_value(); });
    });
  }
  if (left.empty()) return std::nullopt;
  for (const Technique technique : rule.steps) {
    std::map<ptrdiff_t, std::vector<Key>> by_rank;
    for (const Key& key : left) by_rank[rank(technique, rule.target.front(), key, left, state)].push_back(key);
    left = by_rank.rbegin()->second;
  }
  return left.back();
}

}  // namespace

std::vector<Key> least_preferred_first(const Group& entity, const World& world) {
  std::vector<Key> records(entity.begin(), entity.end());
  std::ranges::stable_sort(records, {}, [&](const Key& key) {
    const Source& source = world.sources.at(key.source);
    return source.is_dropped ? worst : -source.priority;
  });
  return records;
}

Winners winners_of(const Group& entity, const State& state, const World& world) {
  const std::vector<Key> records = least_preferred_first(entity, world);
  Winners winners;
  std::set<Attribute> named;
  for (const SurvivorshipRule& rule : world.survivorship) {
    named.insert(rule.target.begin(), rule.target.end());
    if (const std::optional<Key> key = winner(rule, records, state)) {
      for (const Attribute attribute : rule.target) winners[attribute] = key;
    }
  }
  for (const Attribute attribute : {name, email, phone, tax, seen}) {
    if (named.contains(attribute)) continue;
    winners[attribute] = winner({{attribute}, {Technique::most_frequent_nonblank}}, records, state);
  }
  return winners;
}

Values golden_values(const Group& entity, const State& state, const World& world) {
  const Winners winners = winners_of(entity, state, world);
  Values values;
  for (size_t i = 0; i < values.size(); ++i) {
    if (winners[i]) values[i] = state.records.at(*winners[i]).values[i];
  }
  for (const Decision& decision : state.decisions) {
    if (entity.contains(decision.carrier)) values[decision.attribute] = decision.value;
  }
  return values;
}

}  // namespace er::test
