#pragma once

#include <compare>
#include <string>
#include <vector>

#include "pg/table.h"

namespace er::pg {

// Follows the keys that are looked up in an index, to tell when walking along it beats a descent for each.
class ProbeTrail {
 public:
  // `rises`: in the last column alone. A key jumps if it has a NULL, or its order is not known here.
  enum class Move { jumps, stays, rises };

  ProbeTrail(const Columns& columns, std::span<const size_t> indexed);

  // A key of another command jumps too, as it may find other rows.
  Move follow(Key key, CommandId command);

  // The last key, in the current memory.
  std::vector<Value> copy_of_key() const;

  // A row with the last key's leading columns, against that key.
  std::strong_ordering compare(RowView row) const;

  // Asked at each descent. Short walks are a loss, so the next must wait for twice as many rising keys.
  bool is_worth_a_walk(bool ends_a_walk);

 private:
  struct Part {
    size_t column;
    Oid type;
    int64_t number = 0;
    std::string text = {};

    std::strong_ordering order_of(Datum value) const;
    void set(Datum value);
  };

  std::vector<Part> parts_;  // of the index's first columns, as far as their order is known
  size_t size_ = 0;          // of the last key; 0 if it cannot be followed
  CommandId command_ = 0;
  size_t rises_ = 0;  // in a row, since a walk last began or ended
  size_t rises_to_wait_ = 4;
};

}  // namespace er::pg
