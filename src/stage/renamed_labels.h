#pragma once

#include "store/bookkeeping.h"

namespace er::stage {

// Records and rejects keep the values as they came as texts, which ALTER TYPE ... RENAME VALUE does not reach. This
// renames the labels there too. It knows the old ones from er_applied, where it notes those of each enum attribute.
void follow_renamed_labels(const store::View& view, store::Applied& applied, store::Output& output);

}  // namespace er::stage
