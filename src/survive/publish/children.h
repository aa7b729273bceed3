#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/sorter.h"
#include "store/records.h"
#include "survive/group.h"
#include "survive/publish/source_ranks.h"

namespace er::survive {

// The active rows of a child dataset, cluster by cluster, in the order in which they reach the rules.
class Children {
 public:
  Children(store::Batch& batch, const store::Dataset& dataset, const SourceRanks& rank_of);

  // For a batch that will ask about many clusters: one pass instead of a probe for each member.
  void sort_all(store::Xref& xref, FunctionRef<bool(GlobalId)> is_wanted);

  // Returns the child rows of the cluster's active members, in `memory`. IDs must ascend from call to call.
  std::span<const pg::RowView> of(GlobalId id, Group& members, MemoryContext memory);

 private:
  void take_sorted(GlobalId id, Group& members, MemoryContext memory);
  void look_up(Group& members, MemoryContext memory);
  std::string_view packed(pg::RowView child);

  store::Records records_;
  store::RecordLayout member_layout_;
  const SourceRanks& rank_of_;
  Sorter sorted_;
  std::optional<Sorter::Reader> reader_;
  bool has_more_ = false;
  std::vector<pg::RowView> rows_;
  std::vector<std::pair<std::string, std::string>> parents_;
  std::string packed_;
};

}  // namespace er::survive
