#pragma once

#include "run/batch.h"

namespace er::history {

// Makes all of the entity's data what it was after `to_batch`, but for what has been erased since.
void restore_entity(run::Batch& batch, int64_t to_batch);

}  // namespace er::history
