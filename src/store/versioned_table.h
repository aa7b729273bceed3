#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pg/lookup.h"
#include "pg/table_writer.h"
#include "store/batch.h"

namespace er::store {

// The one way in which a batch changes a permanent table. It stamps rows with the batch, and keeps what they replace
// in a history twin, from which as-of reads and rollback work. An insert leaves just its key there, except in the
// batch that first fills the table; that batch also builds the indexes, once the rows are in.
class VersionedTable {
 public:
  // Rows have the given fields, by default all columns but batch_id. Stored rows have their batch_id after them.
  VersionedTable(Batch& batch, const std::string& name, pg::Fields fields = {});
  ~VersionedTable();

  const pg::Columns& columns() const { return columns_; }
  const pg::Columns& stored_columns() const { return table_->columns(); }
  pg::Row new_row() const { return pg::Row(columns_.size()); }
  int64_t batch_of(pg::RowView stored) const { return stored.integer(columns_.size()); }
  const Counts& counts() const { return counts_; }

  // Whether it is known to hold no row, so that there is nothing to look up.
  bool is_unfilled() const { return unfilled_; }

  // Reads do not see this object's writes before `sync`. `index` counts in the table's entry; 0 is its key.
  void scan(pg::RowVisitor visit) const;
  void find(size_t index, pg::Key key, pg::RowVisitor visit);
  const pg::StoredRow* first(size_t index, pg::Key key);
  const pg::StoredRow* first_from(size_t index, pg::Key key) {
    return unfilled_ ? nullptr : lookup(index).first_from(key);
  }
  const pg::StoredRow* next(size_t index) { return lookup(index).next(); }
  const std::vector<size_t>& index_columns(size_t index) const { return index_columns_[index]; }

  // The history that a batch wrote: the rows that it replaced, and the keys, with batch_id NULL, that it inserted.
  void scan_history(int64_t replaced_in, pg::RowVisitor visit);

  void insert(pg::RowView row);
  void insert(pg::Values values) { insert(row_of(values)); }
  void remove(const pg::StoredRow& stored);

  // Writes only if a value differs, and says so. The key stays.
  bool update(const pg::StoredRow& stored, pg::RowView row);

  // Makes these the only rows with the key, writing only what differs.
  void put(pg::Key key, std::span<const pg::RowView> rows);
  void put(pg::RowView row);
  void put(pg::Values values) { put(row_of(values)); }
  void remove_all(size_t index, pg::Key key);
  void clear(pg::RowVisitor visit);

  // Must follow the last write. Stored rows that were read before it are gone.
  void sync();

  // Does now what the first sync would do, so that several sessions can write to the table at once.
  void count_as_filled();

 private:
  pg::RowView row_of(pg::Values values);
  bool is_published() const { return entry_.format->role == catalog::Role::published; }
  void open();
  void close();
  void create_missing_indexes();
  pg::Lookup& lookup(size_t index);
  pg::Table& history();
  bool begin_write(pg::RowView row, const char* change);
  pg::RowView stamped(pg::RowView row);
  void keep(pg::RowView version, bool key_only);
  void put_many(pg::Key key, std::span<const pg::RowView> rows);

  Batch& batch_;
  TableEntry& entry_;
  pg::Arena memory_;
  pg::Fields fields_;
  pg::Columns columns_;
  std::vector<std::vector<size_t>> index_columns_;
  bool has_unique_key_;
  bool unfilled_;
  bool has_unsynced_writes_ = false;
  size_t id_column_ = 0;  // of a published table
  TouchedIds* touched_ = nullptr;
  Counts counts_;
  pg::Row given_;
  pg::Row scratch_;
  std::vector<pg::Value> key_;
  std::unique_ptr<pg::Table> table_;
  std::unique_ptr<pg::Table> history_;
  std::vector<std::unique_ptr<pg::Lookup>> lookups_;
  std::unique_ptr<pg::TableWriter> writer_;
  std::unique_ptr<pg::TableWriter> history_writer_;
};

}  // namespace er::store
