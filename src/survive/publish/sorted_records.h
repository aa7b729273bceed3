#pragma once

#include <string>

#include "base/sorter.h"
#include "store/records.h"
#include "survive/publish/composer.h"
#include "survive/publish/source_ranks.h"

namespace er::survive {

// A dataset's records in the order in which they reach the rules: by cluster, by group, least preferred source first,
// and then by key. They spill.
class SortedRecords {
 public:
  SortedRecords(const store::Records& table, const Composer& composer, std::span<const store::DerivedColumn> derived)
      : table_(table), composer_(composer), derived_(derived) {}

  // Ignores a record that is not active, or whose end date has passed.
  void add(GlobalId id, pg::RowView record);

  // Fills `group` with the records of each group in turn, and visits the ID of its cluster.
  void for_each_group(Group& group, FunctionRef<void(GlobalId)> visit);

 private:
  const store::Records& table_;
  const Composer& composer_;
  std::span<const store::DerivedColumn> derived_;
  SourceRanks rank_of_{table_.view.config};
  Sorter sorted_{table_.view.workspace};
  std::string key_;
  std::string packed_;
};

}  // namespace er::survive
