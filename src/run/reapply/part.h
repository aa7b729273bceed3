#pragma once

#include <span>
#include <string>

#include "store/batch.h"

namespace er::run {

// One of the parts of a reapply, which follow each other. It is plain data, so that workers can share it.
struct ReapplyPart {
  enum class Kind { records, relations, golden };

  std::string name() const;

  // Does these sorted items, which are record numbers or global IDs, and notes that in the journal.
  void carry_out(store::Entity& entity, std::span<const int64_t> items) const;

  Kind kind;
  NameData dataset;
  int64_t batch_id;
  int64_t as_of;
};

}  // namespace er::run
