#pragma once

#include "match/fuzzy/model.h"
#include "match/fuzzy/record_spool.h"

namespace er::fuzzy {

// Learns a model, and sets the records' rarities by it. It depends on the records' values alone: not on their order
// or ids, the threads or the memory.
Model train(const Settings& settings, RecordSpool& records, size_t threads);

}  // namespace er::fuzzy
