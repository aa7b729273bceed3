#include "store/edits.h"

#include <algorithm>

namespace er::store {
namespace {

bool are_identical(const pg::Columns& columns, pg::RowView a, pg::RowView b) {
  size_t same = 0;
  while (same < columns.size() && pg::identical(columns[same], a[same], b[same])) ++same;
  return same == columns.size();
}

// Unchanged rows are mostly found in the order in which they were written, and then need no sorting.
bool holds_in_order(TableView& table, pg::Key key, std::span<const pg::RowView> rows) {
  size_t found = 0;
  bool are_same = true;
  table.find(0, key, [&](const pg::StoredRow& stored) {
    are_same = are_same && found < rows.size() && are_identical(table.columns(), stored, rows[found++]);
  });
  return are_same && found == rows.size();
}

}  // namespace

Edits::Edits(TableView& table, Output& output) : table_(table), output_(output), given_(table.new_row()) {}

Edits::~Edits() { Assert(sink_ == nullptr || std::uncaught_exceptions() > 0); }

EditSink& Edits::sink() {
  if (sink_) return *sink_;
  const pg::AllocateIn own(memory_);
  return *(sink_ = output_.open(table_));
}

void Edits::insert(pg::RowView row) {
  ++counts_.inserted;
  has_removed_all_ = false;
  sink().insert(row);
}

void Edits::remove(const pg::StoredRow& stored) {
  ++counts_.deleted;
  sink().remove(stored);
}

void Edits::remove_all(size_t index, pg::Key key) {
  table_.find(index, key, [&](const pg::StoredRow& stored) { remove(stored); });
}

void Edits::clear(pg::RowVisitor visit) {
  table_.scan([&](const pg::StoredRow& stored) {
    visit(stored);
    remove(stored);
  });
  has_removed_all_ = true;
}

bool Edits::update(const pg::StoredRow& stored, pg::RowView row) {
  if (are_identical(table_.columns(), stored, row)) return false;
  ++counts_.updated;
  sink().update(stored, row);
  return true;
}

void Edits::put(pg::RowView row) {
  key_.clear();
  for (const size_t column : table_.index_columns(0)) key_.push_back(row[column]);
  put(key_, {&row, 1});
}

void Edits::put(pg::Key key, std::span<const pg::RowView> rows) {
  if (table_.is_unfilled()) {
    for (const pg::RowView row : rows) insert(row);
  } else if (rows.empty()) {
    remove_all(0, key);
  } else if (!table_.has_unique_key()) {
    if (!holds_in_order(table_, key, rows)) put_all(key, [&](RowSink add) { std::ranges::for_each(rows, add); });
  } else if (const pg::StoredRow* stored = table_.first(0, key)) {
    update(*stored, rows.front());
  } else {
    insert(rows.front());
  }
}

void Edits::finish() {
  if (!sink_) return;
  sink_->finish(has_removed_all_);
  sink_.reset();
  table_.see_own_writes();
}

}  // namespace er::store
