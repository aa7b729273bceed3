#pragma once

#include <map>
#include <string_view>

#include "base/spool.h"
#include "pg/row.h"

extern "C" {
#include <utils/relcache.h>
}

namespace er::toolbox {

// The row as the bytes of a heap tuple: the slot's own, or one in the current memory.
std::string_view heap_tuple_of(TupleTableSlot* slot);

// A slot for rows that are given as the bytes of a heap tuple.
class TupleSlot {
 public:
  explicit TupleSlot(const pg::Columns& columns);

  // The bytes must be aligned, and stay where they are.
  TupleTableSlot* hold(std::string_view tuple);

 private:
  TupleTableSlot* slot_;
  HeapTupleData tuple_{};
};

// The rows of a query, for a second look at a few of them under the same snapshot. Of a row that lies in a table
// only the place is kept, so no query runs twice, and a table is not copied.
class KeptRows : boost::noncopyable {
 public:
  KeptRows(const pg::Columns& columns, Workspace& workspace) : slot_(columns), places_(workspace), copies_(workspace) {}
  ~KeptRows();

  // Returns a slot with the same row as a heap tuple, valid as long as the current memory.
  TupleTableSlot* add(TupleTableSlot* slot);

  // Rows are numbered from 1. What a visit allocates in the server is freed after it.
  void revisit(FunctionRef<bool(uint32_t row)> is_wanted, FunctionRef<void(TupleTableSlot*)> visit);

 private:
  struct Place {
    Oid table;  // invalid for a copied row
    ItemPointerData tid;
  };

  TupleSlot slot_;
  Spool<Place> places_;
  Sorter copies_;

  // While they are open, the server lets no function of this session alter, empty or drop them.
  std::map<Oid, Relation> tables_;
};

}  // namespace er::toolbox
