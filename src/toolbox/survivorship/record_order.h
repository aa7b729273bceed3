// The order of the records within a group, from a list like SQL's ORDER BY.
#pragma once

#include <string>
#include <vector>

#include "survive/group.h"
#include "survive/group_sorter.h"

namespace er::toolbox {

inline std::string_view bytes_of_tuple(HeapTuple tuple) {
  return {reinterpret_cast<const char*>(tuple->t_data), tuple->t_len};
}

// The row as the bytes of a heap tuple, in the current memory.
inline std::string_view tuple_of(pg::RowView row, TupleDesc descriptor) {
  return bytes_of_tuple(pg::call(
      [&] { return heap_form_tuple(descriptor, const_cast<Datum*>(row.values), const_cast<bool*>(row.nulls)); }));
}

class RecordOrder {
 public:
  RecordOrder() = default;

  // `owner` is what has the columns, for errors.
  RecordOrder(const std::string& list, const pg::Columns& columns, std::string_view owner);

  // Records that tie keep their order. The group is of heap tuples of `descriptor`.
  void sort(survive::Group& group, TupleDesc descriptor) const;

 private:
  bool precedes(pg::RowView a, pg::RowView b) const;

  std::vector<survive::KeyColumn> terms_;
};

}  // namespace er::toolbox
