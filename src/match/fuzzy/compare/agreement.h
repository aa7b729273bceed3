// How far two records agree, field by field. Either order of the two gives the same answer.
#pragma once

#include "match/fuzzy/compare/record.h"

namespace er::fuzzy {

struct Agreement {
  Level level = Level::missing;
  Rarity rarity = 0;  // of what the two values share
};

// Fills in an agreement for each field.
void compare(const Fields& fields, const Record& a, const Record& b, Agreement* agreements);

}  // namespace er::fuzzy
