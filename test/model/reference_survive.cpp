#include <algorithm>

#include "model/reference.h"

namespace er::test {
namespace {

constexpr int worst = -1000;

double trust_in(const Key& key, Attribute attribute, const State& state, const World& world) {
  const std::map<Attribute, Trust>& all = world.sources.at(key.source).trust;
  if (!all.contains(attribute)) return 0;
  const auto& [max, min, decay, curve] = all.at(attribute);
  const Record& record = state.records.at(key);
  const double age = state.today - record.version * days_per_version;
  const double x = decay == 0 ? 0 : std::clamp(age / decay, 0.0, 1.0);
  const double left = curve == "linear" ? 1 - x : curve == "risl" ? (1 - x) * (1 - x) : 1 - x * x;
  return (min + (max - min) * left) * (state.doubts(record) ? 0.5 : 1);
}

// A step keeps the records that rank highest.
double rank(Technique technique, Attribute target, const Key& key, const std::vector<Key>& left, const State& state,
            const World& world) {
  const Values& values = state.records.at(key).values;
  const Value& value = values[target];
  const auto frequency = static_cast<int>(
      std::ranges::count_if(left, [&](const Key& other) { return state.records.at(other).values[target] == value; }));
  switch (technique) {
    case Technique::longest:
      return value ? static_cast<int>(value->size()) : worst;
    case Technique::shortest:
      return value ? -static_cast<int>(value->size()) : worst;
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
    case Technique::most_trusted:
      return value ? trust_in(key, target, state, world) : worst;
  }
  return worst;
}

std::optional<Key> winner(const SurvivorshipRule& rule, std::vector<Key> left, const State& state, const World& world) {
  if (!rule.includes_missing && rule.steps.front() != Technique::most_frequent) {
    std::erase_if(left, [&](const Key& key) {
      return std::ranges::none_of(rule.target,
                                  [&](Attribute a) { return state.records.at(key).values[a].has_value(); });
    });
  }
  if (left.empty()) return std::nullopt;
  for (const Technique technique : rule.steps) {
    std::map<double, std::vector<Key>> by_rank;
    for (const Key& key : left) by_rank[rank(technique, rule.target.front(), key, left, state, world)].push_back(key);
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
    if (const std::optional<Key> key = winner(rule, records, state, world)) {
      for (const Attribute attribute : rule.target) winners[attribute] = key;
    }
  }
  for (const Attribute attribute : all_attributes) {
    if (named.contains(attribute)) continue;
    winners[attribute] = winner({{attribute}, {Technique::most_frequent_nonblank}}, records, state, world);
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

// The key is read as one of the record that supplied it, or that carries its override.
Id id_of_boss(const Group& entity, const State& state, const World& world) {
  const Value key = world.reference ? golden_values(entity, state, world)[boss] : Value();
  if (!key) return no_id;
  std::optional<Key> supplier = winners_of(entity, state, world)[boss];
  for (const Decision& decision : state.decisions) {
    if (entity.contains(decision.carrier) && decision.attribute == boss) supplier = decision.carrier;
  }
  const auto target = state.xref.find(world.reference->target(supplier.value().source, *key));
  return target == state.xref.end() ? no_id : target->second;
}

}  // namespace er::test
