#pragma once

#include <vector>

#include "run/batch.h"

namespace er::run {

// What a rebuild does about hand edits, beside evaluating everything again.
class Mending {
 public:
  // Must come before the batch reads anything.
  explicit Mending(catalog::Entity& entity);

  // Comes after the batch's steps.
  void finish(const Batch& batch) const;

 private:
  std::vector<int64_t> lost_members_;  // the records whose rows xref has lost
};

// The IDs that have published rows, but no member.
std::vector<GlobalId> stray_ids(const catalog::Entity& entity);

}  // namespace er::run
