// The table that er.survive_table makes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pg/table_writer.h"

namespace er::toolbox {

class OutputTable {
 public:
  // It gets the columns of `input`, a quoted name. Rows will come with those in the order of `columns`.
  OutputTable(const std::string& name, const std::string& input, const pg::Columns& columns);

  void insert(pg::RowView row);
  void finish() { writer_->flush(); }

 private:
  pg::Table table_;
  std::vector<size_t> domains_;  // the columns whose domain has not yet been asked about NULL
  std::unique_ptr<pg::TableWriter> writer_;
};

}  // namespace er::toolbox
