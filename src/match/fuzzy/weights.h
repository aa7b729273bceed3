// The Fellegi-Sunter weights: evidence in bits, for or against two records being duplicates.
#pragma once

#include <cmath>
#include <vector>

#include "match/fuzzy/compare/agreement.h"

namespace er::fuzzy {

struct LevelWeight {
  float m = 0;
  float u = 0;
  float base = 0;  // the weight, before the rarity of the values is added
};

// Two fields that say much the same, such as a street and a town, must not count twice.
struct Tie {
  Tie() { at_most.fill(INFINITY); }

  PerLevel<float> at_most;     // what the second adds at each level, where the first agrees and counts before it
  float at_least = -INFINITY;  // what it adds by differing, where the first differs with more weight
};

struct FieldWeights {
  PerLevel<LevelWeight> levels;
  bool names = false;  // whether it is part of the record's name
  float lead = 0;  // a bonus if this field is the strongest agreement; high if sharing its value mostly means a match
  std::vector<Tie> ties;  // with this field as the second
};

struct Weights {
  static Weights blank(const RuleFields& fields);

  // The odds of a match, in bits. `shares`, if given, gets each field's part of them.
  float weigh(const Agreement* agreements, float* shares = nullptr) const;

  float prior = 0;
  std::vector<FieldWeights> fields;
};

// How much of the rarity of what two unequal values share counts.
inline constexpr float near_rarity_share = 0.5F;

// At these levels two records have the very same term, whose rarity then takes the place of u.
inline bool is_equality(Level level) { return level == Level::exact || level == Level::code; }
inline bool agrees(Level level) { return level <= Level::part && level != Level::digit; }
inline bool differs(Level level) { return level == Level::faint || level == Level::different; }

inline double probability(double bits) { return 1 / (1 + std::exp2(-bits)); }
inline float log2_of(double x) { return static_cast<float>(std::log2(x)); }

// Beyond 53 bits a probability is 1, as far as a double can tell.
inline float bits_of(double probability) { return std::min(log2_of(probability / (1 - probability)), 53.0F); }

}  // namespace er::fuzzy
