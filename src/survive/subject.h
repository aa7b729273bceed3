#pragma once

#include <cstdint>

#include "pg/row.h"

namespace er::survive {

// A value of variable length, or a short text in place of NULL. The processor cannot predict NULLs, so looking at a
// stand-in is quicker than branching on one.
inline const char* text_or_stand_in(pg::RowView record, size_t position) {
  static constexpr char stand_in[] = "\x85x";  // a short text in either byte order
  const Datum either[] = {record.values[position], PointerGetDatum(stand_in)};
  return DatumGetPointer(either[static_cast<int>(record.nulls[position])]);
}

// A column that a rule looks at.
class Subject {
 public:
  Subject(const pg::Columns& columns, size_t position)
      : position_(static_cast<uint32_t>(position)), is_text_(columns[position].is_text), column_(&columns[position]) {}

  size_t position() const { return position_; }
  const pg::Column& column() const { return *column_; }
  Datum of(pg::RowView record) const { return record.values[position_]; }

  // Whether the record has a value here: the opposite of pg::is_missing.
  bool is_in(pg::RowView record) const {
    const bool is_null = record.nulls[position_];
    if (!is_text_) return !is_null;
    const char* text = text_or_stand_in(record, position_);
    if (VARATT_IS_1B(text) && VARSIZE_1B(text) > VARHDRSZ_SHORT && text[1] > ' ' && text[1] < '\x7f') [[likely]] {
      return !is_null;
    }
    return !is_null && !pg::is_blank(pg::view_of(of(record)));
  }

 private:
  uint32_t position_;
  bool is_text_;
  const pg::Column* column_;
};

}  // namespace er::survive
