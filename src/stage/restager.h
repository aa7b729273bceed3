#pragma once

#include <map>

#include "stage/feed_edits.h"

namespace er::stage {

// Puts the active records with the numbers from `first` to `last` through the rules again, from their values as they
// came, at a cost that does not depend on the other records. Those whose fate hangs on another row are left to a load.
// The result is by source.
std::map<std::string, FeedChanges> restage(store::Records& records, store::Output& output, store::RowRules* rules,
                                           int64_t first, int64_t last);

}  // namespace er::stage
