// How rare each value and word is. Only parts of the hashes of common ones are kept, never a value.
#pragma once

#include <span>
#include <vector>

#include "match/fuzzy/compare/record.h"

namespace er::fuzzy {

struct TermTable {
  Rarity operator[](uint32_t hash) const {
    const size_t mask = slots.size() - 1;
    for (size_t at = hash & mask; slots[at] != 0; at = (at + 1) & mask) {
      if ((slots[at] ^ hash) >> 8 == 0) return static_cast<Rarity>(slots[at]);
    }
    return unlisted;
  }

  std::vector<uint32_t> slots{0};  // open addressing: 24 bits of a hash and its rarity, or 0
  Rarity unlisted = 0;
};

struct FieldFrequencies {
  TermTable values;
  TermTable words;
  TermTable codes;
};
using Frequencies = std::vector<FieldFrequencies>;

Frequencies count_frequencies(const RuleFields& fields, std::span<const Record* const> sample, size_t records,
                              size_t threads);

void set_rarities(const RuleFields& fields, const Frequencies& frequencies, Record& record);

}  // namespace er::fuzzy
