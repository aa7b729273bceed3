// The order of the records within a group, from a list like SQL's ORDER BY.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "pg/row.h"
#include "survive/group_sorter.h"

namespace er::survive {

class RecordOrder {
 public:
  RecordOrder() = default;

  // `owner` is what has the columns, for errors.
  RecordOrder(const std::string& list, const pg::Columns& columns, std::string_view owner);

  // Records that tie keep their order.
  void sort(std::span<pg::RowView> records) const;

 private:
  struct Term {
    KeyColumn column;
    bool descending;
    bool nulls_first;
  };

  bool precedes(pg::RowView a, pg::RowView b) const;

  std::vector<Term> terms_;
};

}  // namespace er::survive
