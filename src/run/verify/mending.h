#pragma once

#include <vector>

#include "store/batch.h"

namespace er::run {

// What a rebuild does about hand edits, beside evaluating everything again.
class Mending {
 public:
  // Must come before the batch reads anything.
  explicit Mending(store::Entity& entity);

  // Comes after the batch's steps.
  void finish(const store::Batch& batch) const;

 private:
  std::vector<int64_t> lost_members_;  // the records whose rows xref has lost
};

// Takes the rows out of xref that no record stands behind.
void remove_stray_members(store::Batch& batch);

// The IDs that have published rows, but no member.
std::vector<GlobalId> stray_ids(const store::Entity& entity);

}  // namespace er::run
