// Direct reading of a table that the extension made. It checks no privileges: users' relations go through query.h.
#pragma once

#include <initializer_list>
#include <span>
#include <string>

#include "pg/memory.h"
#include "pg/row.h"

extern "C" {
#include <utils/relcache.h>
#include <utils/snapshot.h>
}

struct IndexScanDescData;
struct ScanKeyData;

namespace er::pg {

// A row as it stands in a table, valid until its scan moves on. Columns are in the table's own order.
struct StoredRow : RowView {
  ItemPointerData place;
};
using RowVisitor = FunctionRef<void(const StoredRow&)>;

class Table {
 public:
  explicit Table(Oid relation);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table();

  Relation relation() const { return relation_; }
  std::string name() const;
  const Columns& columns() const { return columns_; }
  Row new_row() const { return Row(columns_.size()); }

  // A column's position. Its type is checked, since the table's owner can alter it.
  size_t column(std::string_view name, Oid type) const;

  // Reads see the table as it was when it was opened, or when this was last called.
  void see_own_writes();
  Snapshot snapshot() const { return snapshot_; }

  // What a visit allocates in the server is freed after it.
  void scan(RowVisitor visit) const;
  bool empty() const;

 private:
  void scan_while(FunctionRef<bool(const StoredRow&)> visit) const;

  Relation relation_;
  Columns columns_;
  Snapshot snapshot_;
};

// Finds rows through a btree that begins with the given columns.
class Lookup {
 public:
  Lookup(const Table& table, std::span<const size_t> columns);
  Lookup(const Lookup&) = delete;
  Lookup& operator=(const Lookup&) = delete;
  ~Lookup();

  static bool is_possible(const Table& table, std::span<const size_t> columns);

  // Visits the rows whose first columns equal `key`, in the index's order; NULL finds NULL. Not re-entrant.
  void find(std::span<const Value> key, RowVisitor visit);

  // The first such row, valid until the next call.
  const StoredRow* first(std::span<const Value> key);
  const StoredRow* next();

  // The row with the greatest key.
  const StoredRow* last();

 private:
  void start(std::span<const Value> key);
  const StoredRow* fetch(bool forward);

  const Table& table_;
  Arena memory_;
  Relation index_ = nullptr;
  IndexScanDescData* scan_ = nullptr;
  size_t scan_key_count_ = 0;
  ScanKeyData* equalities_ = nullptr;
  TupleTableSlot* slot_ = nullptr;
  StoredRow row_{};
};

}  // namespace er::pg
