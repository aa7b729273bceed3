// Rows of typed values, and their packed form for sorting and spilling.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pg/value.h"

namespace er::pg {

struct Column {
  // Without a collation, it has that of its type.
  static Column of(std::string name, Oid type, int32 typmod = -1, std::optional<Oid> collation = {});
  static Column of_key(std::string name) { return of(std::move(name), TEXTOID, -1, C_COLLATION_OID); }

  std::string name;
  Oid type = InvalidOid;
  int32 typmod = -1;
  Oid collation = InvalidOid;
  int16 length = 0;
  bool by_value = false;
  bool is_text = false;  // text, varchar, char, citext, or a domain over one
  bool is_dropped = false;
};
using Columns = std::vector<Column>;

// One for each attribute, so that positions agree; a dropped one has no name.
Columns columns_of(TupleDesc descriptor);
TupleDesc descriptor_of(const Columns& columns);
std::vector<std::string> names_of(std::span<const Column> columns);
std::optional<size_t> find_column(std::span<const Column> columns, std::string_view name);

// Like find_column, but fails with the nearest name. `owner` is what has the columns, as in `table "x"`.
size_t require_column(std::span<const Column> columns, std::string_view name, std::string_view owner);

// A row that something else owns.
struct RowView {
  const Datum* values = nullptr;
  const bool* nulls = nullptr;

  Value operator[](size_t column) const { return nulls[column] ? Value() : Value(values[column]); }
  RowView from(size_t column) const { return {values + column, nulls + column}; }

  // For columns of a known type. NULL reads as empty, 0 or false.
  std::string_view text(size_t column) const { return nulls[column] ? std::string_view() : view_of(values[column]); }
  int64_t integer(size_t column) const { return nulls[column] ? 0 : DatumGetInt64(values[column]); }
  double real(size_t column) const { return nulls[column] ? 0 : DatumGetFloat8(values[column]); }
  bool flag(size_t column) const { return !nulls[column] && DatumGetBool(values[column]); }
};

RowView deform(TupleTableSlot* slot);

// Some values, as a list in braces or from a container. For parameters only.
struct Values : std::span<const Value> {
  using span::span;
  Values(std::initializer_list<Value> values) : span(values.begin(), values.size()) {}
};

// Room for a row, all NULL at first. It does not own what its values point to.
class Row {
 public:
  Row() = default;
  explicit Row(size_t size)
      : size_(size), values_(std::make_unique<Datum[]>(size)), nulls_(std::make_unique<bool[]>(size)) {
    clear();
  }

  size_t size() const { return size_; }
  Datum* values() { return values_.get(); }
  bool* nulls() { return nulls_.get(); }
  RowView view() const { return {values_.get(), nulls_.get()}; }
  operator RowView() const { return view(); }
  Value operator[](size_t column) const { return view()[column]; }

  void set(size_t column, Value value) {
    values_[column] = value.value_or(0);
    nulls_[column] = !value;
  }
  void assign(RowView other) {
    std::copy_n(other.values, size_, values_.get());
    std::copy_n(other.nulls, size_, nulls_.get());
  }
  // Sets the first columns, and makes the others NULL.
  RowView fill(Values values) {
    for (size_t i = 0; i < size_; ++i) set(i, i < values.size() ? values[i] : Value());
    return view();
  }
  void clear() { std::fill_n(nulls_.get(), size_, true); }

 private:
  size_t size_ = 0;
  std::unique_ptr<Datum[]> values_;
  std::unique_ptr<bool[]> nulls_;
};

// NULL, or text of white space only.
inline bool is_missing(const Column& column, Value value) {
  return !value || (column.is_text && is_blank(view_of(*value)));
}

// The bytes of a value that is passed by reference, detoasted and without a header.
inline std::string_view content_of(const Column& column, Datum value) {
  if (column.by_value) return {};
  if (column.length == -1) return view_of(value);
  const char* bytes = DatumGetPointer(value);
  return {bytes, column.length == -2 ? strlen(bytes) + 1 : static_cast<size_t>(column.length)};
}

// Whether two values are the same to the byte. That is stricter than their type's equality: 1.0 is not 1.00.
bool identical(const Column& column, Value a, Value b);

// A copy in the current memory.
Value copy_value(const Column& column, Value value);

// Appends the row, detoasted; identical rows give the same bytes. It must start at a multiple of 8 bytes in `out`.
void pack(std::span<const Column> columns, RowView row, std::string& out);

// The same, in place of what `buffer` held.
inline std::string_view packed_in(std::string& buffer, std::span<const Column> columns, RowView row) {
  buffer.clear();
  pack(columns, row, buffer);
  return buffer;
}

// The values point into `packed`, which must be aligned to 8 bytes.
void unpack(std::span<const Column> columns, const char* packed, Datum* values, bool* nulls);

inline void unpack(std::span<const Column> columns, const char* packed, Row& row) {
  unpack(columns, packed, row.values(), row.nulls());
}

// The same, into one allocation that also holds a copy of the packed bytes.
RowView unpack_copy(std::span<const Column> columns, std::string_view packed, MemoryContext memory);

}  // namespace er::pg
