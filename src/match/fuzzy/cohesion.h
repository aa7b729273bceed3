// Stops chaining: one record that resembles two clusters must not join them.
#pragma once

#include <span>
#include <vector>

#include "base/sorter.h"
#include "match/fuzzy/pairs.h"

namespace er::fuzzy {

// Groups the records of one connected set of links, the most alike first, and says for each link whether it lies
// within a group. The answer depends on the links' scores and contents alone, not on their order or ids.
std::vector<bool> find_cohesive(std::span<const ScoredPair> pairs, float merge_bits);

// Takes pairs in any order, and does that for each connected set of those that reach `merge_at`. Ids should be dense.
class LinkJudge {
 public:
  LinkJudge(Workspace& workspace, double merge_at);

  void add(std::span<const ScoredPair> pairs);

  // Visits every pair. One that does not link is doubtful: too weak, or between two groups.
  void finish(FunctionRef<void(const ScoredPair&, bool links)> visit);

 private:
  struct Set {
    uint32_t parent;
    uint16_t records = 1;  // these two stop at their greatest value
    uint16_t links = 0;
  };

  uint32_t root_of(uint32_t id);

  Workspace& workspace_;
  float merge_bits_;
  Sorter pairs_;
  std::vector<Set> sets_;
};

}  // namespace er::fuzzy
