#pragma once

#include <span>
#include <string>
#include <vector>

#include "store/batch.h"

namespace er::run {

// What an unfinished reapply has done. Each commit adds to it, so it is never ahead of the data or behind it.
class ReapplyJournal {
 public:
  explicit ReapplyJournal(const store::Entity& entity);

  // Notes that the batch has done these items of a part, with its steps, and takes over the work that it leaves.
  void add(const std::string& part, std::span<const int64_t> items, store::Batch& batch);

  // Leaves those of the sorted items that the part has not done.
  void drop_done(const std::string& part, std::vector<int64_t>& items) const;

  std::vector<GlobalId> ids_to_publish() const;

  // Gives the batch the steps of all the commits, summed up, and the records that the next run must match.
  void sum_up(store::Batch& batch) const;

 private:
  std::unique_ptr<pg::Table> table_;
};

}  // namespace er::run
