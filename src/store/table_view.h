#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pg/lookup.h"
#include "store/view.h"

namespace er::store {

// Reads a versioned table, as it was when this object was made or when edits through it were last finished.
//
// A row has the dataset's attributes if the table has them, for golden then the IDs of references, and then the columns
// of its format. A stored row has its batch_id after those.
class TableView {
 public:
  TableView(const View& view, const catalog::TableFormat& format)
      : TableView(view, format, view.config.main_dataset()) {}
  TableView(const View& view, const catalog::TableFormat& format, const catalog::Dataset& dataset);

  const pg::Columns& columns() const { return columns_; }
  const pg::Columns& stored_columns() const { return stored_columns_; }
  pg::Row new_row() const { return pg::Row(columns_.size()); }
  size_t position_of(size_t format_column) const { return columns_.size() - format.columns.size() + format_column; }
  int64_t batch_of(pg::RowView stored) const { return stored.integer(columns_.size()); }
  const std::vector<size_t>& index_columns(size_t index) const { return indexes_[index].columns; }
  bool has_unique_key() const { return indexes_.front().is_unique; }
  std::string name() const { return format.name(dataset.name); }
  const View::TableState& state() const { return state_; }

  // Whether no batch has written to it yet, so that there is nothing to look up.
  bool is_unfilled() const { return table_ == nullptr; }

  void scan(pg::RowVisitor visit) const;
  void find(size_t index, pg::Key key, pg::RowVisitor visit);

  // The row is valid until the next of these calls with the same index.
  const pg::StoredRow* first(size_t index, pg::Key key) { return table_ ? lookup(index).first(key) : nullptr; }
  const pg::StoredRow* first_from(size_t index, pg::Key key) {
    return table_ ? lookup(index).first_from(key) : nullptr;
  }
  const pg::StoredRow* last(size_t index, pg::Key key) { return table_ ? lookup(index).last(key) : nullptr; }
  const pg::StoredRow* next(size_t index) { return lookup(index).next(); }

  // The history that these batches wrote: the rows that they replaced, and the keys, with batch_id NULL, that they
  // inserted.
  void scan_history(int64_t first_batch, int64_t last_batch, pg::RowVisitor visit) const;

  void see_own_writes();

  const View& view;
  const catalog::TableFormat& format;
  const catalog::Dataset& dataset;

 private:
  friend class Writer;

  std::unique_ptr<pg::Table> open_table() const;
  std::unique_ptr<pg::Table> open_history() const;  // its rows have er_until last
  pg::Lookup& lookup(size_t index);

  View::TableState& state_;
  pg::Arena memory_;
  pg::Fields fields_;
  pg::Columns columns_;
  pg::Columns stored_columns_;
  std::vector<catalog::TableFormat::Index> indexes_;
  std::unique_ptr<pg::Table> table_;  // an unfilled table stays closed, or its indexes could not be built
  std::vector<std::unique_ptr<pg::Lookup>> lookups_;
};

}  // namespace er::store
