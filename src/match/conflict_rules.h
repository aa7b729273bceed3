#pragma once

#include <memory>
#include <vector>

#include "base/links.h"
#include "base/sorter.h"
#include "pg/canonical.h"
#include "store/view.h"

namespace er::match {

// er.add_conflict_rule: the columns of which a cluster may hold only one value. Text compares as in match keys.
class ConflictRules {
 public:
  ConflictRules(const store::View& view, const catalog::MatchRules& rules);

  void visit(Node node, pg::RowView record);

  // For each column, a number for each node's value; 0 where it is missing.
  std::vector<std::vector<uint32_t>> number_values(Node node_count);

 private:
  struct WatchedColumn {
    size_t position;
    pg::Canonical canonical;
    std::unique_ptr<Sorter> values;
  };

  const pg::Columns& attributes_;
  std::vector<WatchedColumn> watched_;
  std::string bytes_;
};

}  // namespace er::match
