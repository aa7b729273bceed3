#pragma once

#include <string>
#include <vector>

#include "store/edits.h"
#include "survive/group.h"

namespace er::survive {

// The clusters that are published, in the order of their IDs.
struct PublishedIds {
  std::vector<GlobalId> live;
  std::vector<GlobalId> ended;  // they have no member left
};

// Replaces the rows of clusters in a table whose key is the global ID. A cluster may have any number of rows.
class ClusterTable {
 public:
  ClusterTable(const store::View& view, const catalog::TableFormat& format, const catalog::Dataset& dataset,
               store::Output& output)
      : table_(view, format, dataset), edits_(table_, output), waiting_(table_.columns(), view.workspace) {}

  pg::Row new_row() const { return table_.new_row(); }

  // IDs must not descend from call to call.
  void add(GlobalId id, pg::RowView row);

  // Leaves these clusters with just the rows that were added.
  store::Counts finish(const PublishedIds& ids);

 private:
  void put_waiting();

  store::TableView table_;
  store::Edits edits_;
  // Where a cluster may have several stored rows, its new ones wait until all have come.
  Group waiting_;
  std::vector<GlobalId> with_rows_;  // the clusters whose rows have waited, the present one last
  std::string packed_;
};

}  // namespace er::survive
