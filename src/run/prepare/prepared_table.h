#pragma once

#include <memory>
#include <string>

#include "base/sorter.h"
#include "pg/row.h"

namespace er::run {

// A table that er.prepare writes. Its rows are gathered with the owner's rights, and written with the caller's.
class PreparedTable {
 public:
  PreparedTable(std::string name, pg::Columns columns, Workspace& workspace);

  const std::string& name() const { return name_; }
  const pg::Columns& columns() const { return columns_; }
  uint64_t size() const { return rows_->size(); }

  void add(std::string_view sort_key, pg::RowView row);

  // In the order of their sort keys.
  Sorter::Reader read() { return rows_->read(); }

  // Hands over the rows, and starts again.
  std::unique_ptr<Sorter> take_rows();

  // It replaces a table only if er.prepare made that.
  void write(const std::string& schema);

 private:
  Oid make_empty(const std::string& schema) const;

  std::string name_;
  pg::Columns columns_;
  Workspace& workspace_;
  std::unique_ptr<Sorter> rows_;
  std::string packed_;
};

}  // namespace er::run
