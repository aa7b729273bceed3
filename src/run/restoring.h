#pragma once

#include "store/batch.h"

namespace er::run {

// Makes all of the entity's data what it was after `to_batch`, but for what has been erased since.
void restore_entity(store::Batch& batch, int64_t to_batch);

}  // namespace er::run
