// Direct reading of a table that the extension made. It checks no privileges: users' relations go through query.h.
#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string>

#include "pg/memory.h"
#include "pg/row.h"

extern "C" {
#include <utils/relcache.h>
#include <utils/snapshot.h>
}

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

// Gives the column whose value makes no sense, if there is one. A table's owner can write anything into it.
using RowCheck = std::function<std::optional<size_t>(RowView)>;
inline constexpr const char* cure_for_damage =
    "er.verify names the damage. er.run with rebuild => true mends what can be worked out again; restore the rest from "
    "a backup.";

class Table : boost::noncopyable {
 public:
  // Rows have the given fields, in their order; by default, all columns. Without a snapshot it takes a fresh one.
  // Reading a row that fails the check is an error.
  explicit Table(Oid relation, const Fields& fields = {}, Snapshot snapshot = nullptr, RowCheck check = {});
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
  RowCheck check_;
  Snapshot snapshot_;
};

using Key = Values;

// Quick ways to tell whether a small table has changed. This one appends the names and types of its columns.
void append_columns(Oid table, std::string& bytes);

// The same, and then its rows as they are stored. Without a snapshot it takes a fresh one.
void append_stored_rows(Oid table, Snapshot snapshot, std::string& bytes);

}  // namespace er::pg
