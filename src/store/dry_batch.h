#pragma once

#include "store/batch.h"

namespace er::store {

// A batch that writes nothing, for reading an entity's tables or compiling its rules.
struct DryBatch : Batch {
  explicit DryBatch(Entity& entity, int64_t id = 0, int64_t as_of = 0) : Batch(entity, id, as_of) {
    dry_run = [](const std::string&, const std::string&, const char*) {};
  }
};

}  // namespace er::store
