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

// A row as it stands in a table, valid until its scan moves on.
struct StoredRow : RowView {
  ItemPointerData place;
};
using RowVisitor = FunctionRef<void(const StoredRow&)>;

// A column that a caller needs. Its type is checked, since the table's owner can alter it.
struct Field {
  std::string name;
  Oid type;
};
using Fields = std::vector<Field>;

Fields fields_of(std::span<const Column> columns);

class Table {
 public:
  // Rows have the given fields, in their order; by default, all columns. Without a snapshot it takes a fresh one.
  explicit Table(Oid relation, const Fields& fields = {}, Snapshot snapshot = nullptr);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table();

  Relation relation() const { return relation_; }
  std::string name() const;
  const Columns& columns() const { return columns_; }
  Row new_row() const { return Row(columns_.size()); }

  // Where each column is among the relation's attributes, counted from 0.
  const std::vector<size_t>& attributes() const { return attributes_; }
  bool has_other_columns() const { return has_other_columns_; }

  // Reads see the table as it was when it was opened, or when this was last called.
  void see_own_writes();
  Snapshot snapshot() const { return snapshot_; }

  // What a visit allocates in the server is freed after it.
  void scan(RowVisitor visit) const;
  bool empty() const;

  // The slot's row, in `row`. Calls the server unguarded.
  StoredRow read_slot(TupleTableSlot* slot, Row& row) const;

 private:
  void scan_while(FunctionRef<bool(const StoredRow&)> visit) const;

  Relation relation_;
  Columns columns_;
  std::vector<size_t> attributes_;
  bool has_other_columns_ = false;
  Snapshot snapshot_;
};

// Some values, as a list in braces or from a container. For parameters only.
struct Values : std::span<const Value> {
  using span::span;
  Values(std::initializer_list<Value> values) : span(values.begin(), values.size()) {}
};
using Key = Values;

// Finds rows through a btree that begins with the given columns.
class Lookup {
 public:
  Lookup(const Table& table, std::span<const size_t> columns);
  Lookup(const Lookup&) = delete;
  Lookup& operator=(const Lookup&) = delete;
  ~Lookup();

  static bool is_possible(const Table& table, std::span<const size_t> columns);

  // Visits the rows whose first columns equal `key`, in the index's order; NULL finds NULL. Not re-entrant.
  // What a visit allocates in the server is freed after it.
  void find(Key key, RowVisitor visit);

  // The first such row, valid until the next call.
  const StoredRow* first(Key key);
  const StoredRow* next();

  // The same, but the last value of `key`, which is not NULL, is the least that its column may have.
  const StoredRow* first_from(Key key);

  // The row with the greatest key.
  const StoredRow* last();

 private:
  void start(Key key, bool is_lower_bound = false);
  const StoredRow* fetch(bool forward);

  const Table& table_;
  Arena memory_;
  Arena row_memory_;
  Relation index_ = nullptr;
  IndexScanDescData* scan_ = nullptr;
  size_t scan_key_count_ = 0;
  ScanKeyData* equalities_ = nullptr;
  ScanKeyData* lower_bounds_ = nullptr;
  TupleTableSlot* slot_ = nullptr;
  Row values_;
  StoredRow row_{};
};

}  // namespace er::pg
