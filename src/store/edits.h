#pragma once

#include <memory>
#include <span>
#include <vector>

#include "store/counts.h"
#include "store/output.h"

namespace er::store {

using RowSink = FunctionRef<void(pg::RowView)>;

// Compares the rows that a step wants with a table's, and hands the differences to an output.
class Edits : boost::noncopyable {
 public:
  Edits(TableView& table, Output& output);
  ~Edits();

  TableView& table() const { return table_; }
  const Counts& counts() const { return counts_; }
  int64_t draw_numbers(int64_t count = 1) { return output_.draw_numbers(table_, count); }

  void insert(pg::RowView row);
  void insert(pg::Values values) { insert(given_.fill(values)); }
  void remove(const pg::StoredRow& stored);
  void remove_all(size_t index, pg::Key key);
  void clear(pg::RowVisitor visit);

  // Returns whether a value differs. The key stays.
  bool update(const pg::StoredRow& stored, pg::RowView row);

  // These make the given rows the only ones with their key. The last takes any number of rows, in memory that spills.
  void put(pg::RowView row);
  void put(pg::Values values) { put(given_.fill(values)); }
  void put(pg::Key key, std::span<const pg::RowView> rows);
  void put_all(pg::Key key, FunctionRef<void(RowSink)> produce);

  // Must follow the last edit, and more may come after it. Only then does the table's view show what a writer has
  // stored.
  void finish();

 private:
  EditSink& sink();

  TableView& table_;
  Output& output_;
  pg::Arena memory_;
  std::unique_ptr<EditSink> sink_;
  bool has_removed_all_ = false;
  Counts counts_;
  pg::Row given_;
  std::vector<pg::Value> key_;
};

}  // namespace er::store
