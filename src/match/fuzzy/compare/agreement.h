// How far two records agree, field by field. Either order of the two gives the same answer.
#pragma once

#include "match/fuzzy/compare/record.h"

namespace er::fuzzy {

struct Agreement {
  Level level = Level::missing;
  Rarity rarity = 0;  // of what the two values share
};

// Fills in an agreement for each field.
void compare(const RuleFields& fields, const Record& a, const Record& b, Agreement* agreements);

// How far two names or texts have the same words.
struct WordOverlap {
  double cosine;       // of the two sets of words, each weighted by its rarity
  double cover;        // the greater share of either value that the other has too; 0 if by initials alone
  Rarity rarity;       // of the shared words together
  bool is_complete;    // every word of both has its like, and two or more are not mere initials
  bool numbers_clash;  // each has a number that the other lacks
};

// Words pair off if they are equal, and count for less if one is a typo or the start of the other.
WordOverlap overlap(const FieldValue& a, const FieldValue& b);

}  // namespace er::fuzzy
