#pragma once

#include <memory>

#include "pg/table.h"

namespace er::pg {

// Writes rows to a table that the extension made, keeping all its indexes. Inserts go in bulk. Where a user has
// added something that only SQL honours (a trigger, a rule, a constraint, a column), each row is a SQL statement.
class TableWriter {
 public:
  static std::unique_ptr<TableWriter> open(const Table& table);

  // Whether writing would take the way through SQL.
  static bool needs_sql(const Table& table);

  virtual ~TableWriter() = default;
  virtual void insert(RowView row) = 0;
  virtual void update(ItemPointerData place, RowView row) = 0;
  virtual void remove(ItemPointerData place) = 0;

  // Writes what is still buffered. Must follow the last insert.
  virtual void flush() = 0;
};

}  // namespace er::pg
