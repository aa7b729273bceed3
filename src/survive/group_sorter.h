// Sorts rows by their group key, in memory that spills. Equal keys keep their order, and NULL comes last.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/workspace.h"
#include "pg/row.h"
#include "pg/value_order.h"

namespace er::survive {

struct KeyColumn {
  KeyColumn(const pg::Columns& columns, size_t position) : position(position), order(columns[position]) {}

  size_t position;
  pg::ValueOrder order;
};

class GroupSorter {
 public:
  virtual ~GroupSorter() = default;

  // A row as the bytes of its heap tuple, and as values, of which only the key's are read.
  virtual void add(std::string_view tuple, pg::RowView row) = 0;

  // Tuples do not come back aligned.
  virtual void read(FunctionRef<void(std::string_view tuple)> visit) = 0;
};

// The quicker one. It takes no key of the form `other`, and puts `collated` ones in the order of their bytes.
std::unique_ptr<GroupSorter> sort_by_bytes(std::span<const KeyColumn> keys, Workspace& workspace);

std::unique_ptr<GroupSorter> sort_by_operators(const pg::Columns& columns, std::span<const KeyColumn> keys,
                                               Workspace& workspace);

}  // namespace er::survive
