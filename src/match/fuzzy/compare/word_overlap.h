// How far two names or texts have the same words.
#pragma once

#include "match/fuzzy/compare/record.h"

namespace er::fuzzy {

struct WordOverlap {
  double cosine;       // of the two sets of words, each weighted by its rarity
  double cover;        // the greater share of either value that the other has too; 0 if by initials alone
  Rarity rarity;       // of the shared words together
  bool is_complete;    // every word of both has its like, and two or more are not mere initials
  bool numbers_clash;  // each has a number that the other lacks
};

// Words pair off if they are equal, and count for less if one is a typo or the start of the other.
WordOverlap overlap(const Value& a, const Value& b);

}  // namespace er::fuzzy
