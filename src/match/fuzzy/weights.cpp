#include "match/fuzzy/weights.h"

#include <algorithm>

namespace er::fuzzy {
namespace {

float weigh_alone(const FieldWeights& field, Agreement agreement) {
  const float base = field.levels[agreement.level].base;
  const float rarity = agreement.rarity * bits_per_rarity;
  if (is_equality(agreement.level)) return std::max(base + rarity, 0.0F);
  if (differs(agreement.level)) return base;
  return std::max(std::min(base + near_rarity_share * rarity, rarity - 1), field.levels[Level::different].base);
}

}  // namespace

Weights Weights::blank(const RuleFields& fields) {
  Weights weights;
  for (const RuleField& field : fields) {
    weights.fields.push_back({.levels = {}, .names = field.names, .ties = std::vector<Tie>(fields.size())});
  }
  return weights;
}

float Weights::weigh(const Agreement* agreements, float* shares) const {
  struct Evidence {
    float rank;
    float weight;
    uint32_t field;
  };
  std::array<Evidence, most_fields> ranked;  // agreements first, and then the most in favour
  size_t count = 0;
  bool name_differs = false;
  bool name_agrees = false;
  for (uint32_t field = 0; field < fields.size(); ++field) {
    if (shares != nullptr) shares[field] = 0;
    const Level level = agreements[field].level;
    if (level == Level::missing) continue;
    const float weight = weigh_alone(fields[field], agreements[field]);
    if (fields[field].names) (agrees(level) ? name_agrees : name_differs) = true;
    const float rank = agrees(level) && weight > 0 ? weight + 100 : weight;
    size_t at = count++;
    for (; at > 0 && ranked[at - 1].rank < rank; --at) ranked[at] = ranked[at - 1];
    ranked[at] = {rank, weight, field};
  }

  float total = prior;
  for (size_t i = 0; i < count; ++i) {
    auto [rank, weight, field] = ranked[i];
    const FieldWeights& own = fields[field];
    const Level level = agreements[field].level;
    if (weight > 0) {
      const bool leads = is_equality(level) || (own.names && (level == Level::typo || level == Level::close));
      if (i == 0 && leads && (name_agrees || !name_differs)) weight += own.lead;
      for (size_t j = 0; j < i; ++j) weight = std::min(weight, own.ties[ranked[j].field].at_most[level]);
    } else if (differs(level)) {
      for (size_t j = i + 1; j < count; ++j) weight = std::max(weight, own.ties[ranked[j].field].at_least);
    }
    if (shares != nullptr) shares[field] = weight;
    total += weight;
  }
  return total;
}

}  // namespace er::fuzzy
