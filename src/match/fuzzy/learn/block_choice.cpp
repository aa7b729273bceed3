#include "match/fuzzy/learn/block_choice.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "match/fuzzy/priors.h"

namespace er::fuzzy {
namespace {

constexpr size_t most_candidates = 40;
constexpr size_t most_chosen = 16;

struct RatedPart {
  BlockPart part;
  double chance;   // that another record shares it, for a typical record
  double present;  // the share of records that have it
};

RatedPart rate(const RuleFields& fields, BlockPart part, std::span<const Record* const> sample) {
  const std::vector<BlockRule> rule{{part}};
  Keyer keys_of(fields, rule);
  boost::unordered_flat_map<BlockKey, uint32_t> counts(sample.size());
  double present = 0;
  double keys = 1;
  for (const Record* record : sample) {
    const std::span<const BlockKey> own = keys_of(*record);
    for (const BlockKey key : own) ++counts[key];
    present += own.empty() ? 0 : 1;
    keys += static_cast<double>(own.size());
  }
  // The commonest values are left out: their blocks would be skipped.
  std::vector<uint32_t> sizes;
  for (const auto& [key, count] : counts) sizes.push_back(count);
  std::ranges::sort(sizes);
  double taken = 0;
  double others = 0.5;
  for (size_t i = 0; i < sizes.size() && taken < 0.8 * keys; ++i) {
    taken += sizes[i];
    others += sizes[i] * (sizes[i] - 1.0);
  }
  const auto size = static_cast<double>(sample.size() + 1);
  return {part, others / (taken + 1) / size, present / size};
}

std::vector<RatedPart> rated_parts(const RuleFields& fields, std::span<const Record* const> sample) {
  std::vector<RatedPart> parts;
  for (size_t f = 0; f < fields.size(); ++f) {
    if (!fields[f].compared) continue;
    std::vector<Cut> cuts{Cut::whole};
    if (fields[f].kind < Kind::number) cuts.insert(cuts.end(), {Cut::start, Cut::end});
    const auto with_words = [&](size_t least) {
      return 10 * std::ranges::count_if(sample, [&](const Record* r) { return (*r)[f].words.size() >= least; }) >
             std::ssize(sample);
    };
    if (with_words(2)) cuts.push_back(Cut::word);
    if (with_words(3)) cuts.push_back(Cut::words);
    for (const Cut cut : cuts) {
      check_interrupts();
      parts.push_back(rate(fields, {static_cast<uint8_t>(f), cut}, sample));
    }
  }
  return parts;
}

// Pairs of records that are not duplicates, for each record, that a model may ask to have compared.
double pair_budget(size_t records) { return 2 + 2e6 / (static_cast<double>(records) + 1e4); }

// The chance that a typo in a value leaves this cut of it unchanged.
double survival(Cut cut) { return cut == Cut::whole ? 0 : cut < Cut::word ? 0.5 : 0.9; }

// For each set of rules, the weight of the duplicates that exactly those rules find.
using Coverage = std::map<BlockRuleBits, double>;

// Adds made-up duplicates, to prepare for future data: each anchor, with some of its fields misspelt or lost.
void add_imagined(Coverage& coverage, std::span<const BlockRule> rules, const Survey& survey, size_t max_block,
                  double weight) {
  const size_t count = survey.blocks.empty() ? 0 : 2000;
  for (size_t i = 0; i < count; ++i) {
    const auto luck = [&](size_t salt) { return std::ldexp(static_cast<double>(mix(i << 16 | salt | 1 << 15)), -64); };
    const auto is_spared = [&](BlockPart part) {
      const double harm = luck(part.field);
      if (harm > 0.3) return true;
      const double where = luck(most_fields + part.field);
      return harm > 0.12 && (part.cut == Cut::end ? 1 - where : where) < survival(part.cut);
    };
    BlockRuleBits found = 0;
    for (const auto [key, size] : survey.blocks[i % survey.blocks.size()]) {
      const size_t rule = rule_of(key);
      if (size <= static_cast<float>(max_block) && std::ranges::all_of(rules[rule], is_spared))
        found |= BlockRuleBits{1} << rule;
    }
    coverage[found] += weight / static_cast<double>(count);
  }
}

}  // namespace

std::vector<BlockRule> candidate_rules(const RuleFields& fields, std::vector<BlockRule> given,
                                       std::span<const Record* const> sample, size_t records) {
  const std::vector<RatedPart> parts = rated_parts(fields, sample.first(std::min<size_t>(sample.size(), 8000)));
  struct Candidate {
    BlockRule rule;
    double promise;
  };
  std::vector<Candidate> candidates;
  const double affordable = pair_budget(records) / 4;
  // A rule gains parts while its blocks are large.
  const auto extend = [&](auto& self, const BlockRule& rule, size_t from, double size, double promise) -> void {
    for (size_t i = from; i < parts.size(); ++i) {
      const auto [part, chance, present] = parts[i];
      const auto clashes = [part = part](BlockPart other) {
        return other.field == part.field || (other.cut >= Cut::word && part.cut >= Cut::word);
      };
      const bool is_enough_alone = chance * static_cast<double>(records) < std::min(affordable, 3.0);
      if (std::ranges::any_of(rule, clashes) || (!rule.empty() && is_enough_alone)) continue;
      BlockRule longer = rule;
      longer.push_back(part);
      const double kept = promise * present * (part.cut == Cut::whole ? 0.8 : part.cut < Cut::word ? 0.5 : 0.75);
      const bool is_needed = rule.empty() && part.cut == Cut::whole;
      candidates.push_back({longer, is_needed ? INFINITY : kept / (1 + size * chance / affordable / 4)});
      if (longer.size() < 3 && !is_enough_alone && (rule.empty() || size * chance > affordable)) {
        self(self, longer, i + 1, size * chance, kept);
      }
      check_interrupts();
    }
  };
  extend(extend, {}, 0, static_cast<double>(records), 1);
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::promise);
  for (Candidate& candidate : candidates) {
    if (given.size() >= most_candidates && candidate.promise != INFINITY) break;
    if (std::ranges::count(given, candidate.rule) == 0) given.push_back(std::move(candidate.rule));
  }
  return given;
}

size_t choose_max_block(const Survey& survey, std::span<const float> chances, double crowding) {
  constexpr size_t least = 200;
  constexpr size_t most = 2000;
  double needed = 0;
  for (size_t i = 0; i < chances.size(); ++i) {
    if (chances[i] > 0.999) needed = std::max(needed, std::exp2(std::ranges::min(survey.mates[i].shared) / 8.0));
  }
  return std::clamp(static_cast<size_t>(std::ceil(3 * needed * crowding / 100)) * 100, least, most);
}

std::vector<BlockRule> choose_rules(std::span<const BlockRule> rules, const Survey& survey,
                                    std::span<const float> chances, size_t max_block) {
  const auto anchors = static_cast<double>(std::max<size_t>(survey.blocks.size(), 1));
  std::vector<double> costs(rules.size());  // comparisons in vain, for each record
  std::vector<double> keys(rules.size());
  for (const std::vector<Survey::AnchorBlock>& blocks : survey.blocks) {
    for (const auto [key, size] : blocks) {
      keys[rule_of(key)] += 1 / anchors;
      if (size <= static_cast<float>(max_block)) costs[rule_of(key)] += (size - 1) / 2 / anchors;
    }
  }
  Coverage coverage;
  double total = 0;
  const uint8_t largest = size_class(static_cast<double>(max_block));
  for (size_t i = 0; i < chances.size(); ++i) {
    if (chances[i] < 0.1) continue;
    BlockRuleBits found = 0;
    for (size_t rule = 0; rule < rules.size(); ++rule) {
      if (survey.mates[i].shared[rule] > largest) continue;
      found |= BlockRuleBits{1} << rule;
      costs[rule] -= chances[i] / 2 / anchors;
    }
    coverage[found] += chances[i];
    total += chances[i];
  }
  const double imagined = prior_records / 2 + total / 50;
  add_imagined(coverage, rules, survey, max_block, imagined);
  total += imagined;

  // Greedily, while a rule finds enough more duplicates to pay for its keys and comparisons.
  const double budget = pair_budget(survey.records);
  const double least_yield = 0.01 / budget;
  double spent = 0;
  std::vector<BlockRule> chosen;
  while (chosen.size() < most_chosen) {
    size_t best = rules.size();
    double best_yield = chosen.empty() ? 0 : least_yield;
    for (size_t rule = 0; rule < rules.size(); ++rule) {
      if (!chosen.empty() && spent + costs[rule] > budget) continue;
      double gain = 0;
      for (const auto& [found, weight] : coverage) gain += (found >> rule & 1) != 0 ? weight : 0;
      const double yield = gain / total / (std::max(costs[rule], 0.0) + keys[rule] / 2 + budget / 10);
      if (yield > best_yield) std::tie(best, best_yield) = std::pair(rule, yield);
    }
    if (best == rules.size()) break;
    chosen.push_back(rules[best]);
    spent += std::max(costs[best], 0.0);
    std::erase_if(coverage, [&](const auto& entry) { return (entry.first >> best & 1) != 0; });
  }
  if (chosen.empty()) chosen.assign(rules.begin(), rules.begin() + std::min(rules.size(), most_chosen));
  return chosen;
}

}  // namespace er::fuzzy
