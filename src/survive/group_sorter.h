// Sorts rows into groups of equal keys, in memory that spills. Rows with equal keys keep their order.
#pragma once

#include <memory>
#include <span>

#include "base/workspace.h"
#include "pg/row.h"
#include "pg/value_order.h"

namespace er::survive {

struct KeyColumn {
  KeyColumn(const pg::Column& column, size_t position);

  size_t position;
  pg::ValueOrder order;
  pg::Column stored_as;     // the type of `order`'s keys
  bool descending = false;  // only sort_by_operators heeds these two
  bool nulls_first = false;
};

class GroupSorter {
 public:
  virtual ~GroupSorter() = default;

  // The key is read from `row`, and `payload` is what comes back. It may allocate in the current memory.
  virtual void add(std::string_view payload, pg::RowView row) = 0;

  // Calls `end_group` after each group's last payload. A row with a NULL in its key is a group of its own.
  // Payloads do not come back aligned.
  virtual void read(FunctionRef<void(std::string_view payload)> visit, FunctionRef<void()> end_group) = 0;
};

// The quicker one. It takes no key of the form `other`, and puts `collated` ones in the order of their bytes.
std::unique_ptr<GroupSorter> sort_by_bytes(std::span<const KeyColumn> keys, Workspace& workspace);

std::unique_ptr<GroupSorter> sort_by_operators(std::span<const KeyColumn> keys, Workspace& workspace);

// Keeps the order of adding, so that each run of equal keys is a group.
std::unique_ptr<GroupSorter> keep_in_order(std::span<const KeyColumn> keys, Workspace& workspace);

}  // namespace er::survive
