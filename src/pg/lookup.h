#pragma once

#include "pg/probe_trail.h"
#include "pg/table.h"

struct IndexScanDescData;
struct ScanKeyData;

namespace er::pg {

// Finds rows through a btree that begins with the given columns.
class Lookup : boost::noncopyable {
 public:
  Lookup(const Table& table, std::span<const size_t> columns);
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

  // The last row, in the index's order, whose first columns equal `key`.
  const StoredRow* last(Key key = {});

 private:
  void start(Key key, bool is_lower_bound = false);
  const StoredRow* fetch(bool forward);
  void start_walk();
  bool walk_to_key();
  const StoredRow* match() const;
  bool has_one_row_at_most(Key key) const;

  const Table& table_;
  Arena memory_;
  Arena row_memory_;
  Arena key_memory_;
  Relation index_ = nullptr;
  IndexScanDescData* scan_ = nullptr;
  size_t scan_key_count_ = 0;
  ScanKeyData* equalities_ = nullptr;
  ScanKeyData* lower_bounds_ = nullptr;
  TupleTableSlot* slot_ = nullptr;
  Row values_;
  StoredRow row_{};

  // Keys that rise, and lie close together, are found by walking on through a scan that has no upper bound.
  ProbeTrail trail_;
  bool is_walking_ = false;
  const StoredRow* reached_ = nullptr;  // null past the end
  bool is_at_first_ = false;            // no row of the last key has been passed
};

}  // namespace er::pg
