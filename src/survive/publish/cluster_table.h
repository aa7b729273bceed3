#pragma once

#include <string>
#include <vector>

#include "base/sorter.h"
#include "store/edits.h"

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
      : table_(view, format, dataset), edits_(table_, output), waiting_(view.workspace) {}

  pg::Row new_row() const { return table_.new_row(); }

  void add(GlobalId id, pg::RowView row);

  // Leaves these clusters with just the rows that were added.
  store::Counts finish(const PublishedIds& ids);

 private:
  void put_waiting(const std::vector<GlobalId>& ids);

  store::TableView table_;
  store::Edits edits_;
  Sorter waiting_;  // rows that must be compared with all the stored rows of their cluster
  std::string key_;
  std::string packed_;
};

}  // namespace er::survive
