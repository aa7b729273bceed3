#pragma once

#include <span>
#include <string>
#include <vector>

#include "run/batch.h"
#include "store/bookkeeping.h"

namespace er::run {

// What an unfinished reapply has done. Each commit adds to it, so it is never ahead of the data or behind it.
class ReapplyJournal {
 public:
  explicit ReapplyJournal(const catalog::Entity& entity);

  // Notes that the batch has done these items of a pass, with its steps and the records that it has changed.
  void add(const std::string& pass, std::span<const int64_t> items, const Batch& batch,
           const store::ChangedRecords& changed);

  // Leaves those of the sorted items that the pass has not done.
  void drop_done(const std::string& pass, std::vector<int64_t>& items) const;

  std::vector<GlobalId> ids_to_publish() const;

  // Gives the batch the steps of all the commits, summed up. Returns the records that the next run must match.
  std::vector<store::RecordNo> sum_up(Batch& batch) const;

 private:
  std::unique_ptr<pg::Table> table_;
};

}  // namespace er::run
