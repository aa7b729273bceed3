// Single values: making them, reading them, and their text.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pg/guard.h"

namespace er::pg {

using Value = std::optional<Datum>;  // empty for NULL

// For a value of variable length. A copy goes into the current memory.
Datum detoasted_copy(Datum value);
inline Datum detoasted(Datum value) {
  const char* stored = DatumGetPointer(value);
  return VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored) ? detoasted_copy(value) : value;
}

// The content of a text, bytea or other value of variable length. It may be detoasted into the current memory.
inline std::string_view view_of(Datum value) {
  const auto* stored = reinterpret_cast<const varlena*>(DatumGetPointer(detoasted(value)));
  return {VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored)};
}

// A text or bytea, in the current memory.
Datum make_text(std::string_view text);

// Values for columns that may be NULL.
inline Value make_optional_text(const std::optional<std::string>& text) {
  return text ? Value(make_text(*text)) : Value();
}
inline Value optional_integer(std::optional<int64_t> number) { return number ? Int64GetDatum(*number) : Value(); }
inline Value optional_real(std::optional<double> number) { return number ? Float8GetDatum(*number) : Value(); }
inline Value text_unless_empty(std::string_view text) { return text.empty() ? Value() : make_text(text); }

// One-dimensional arrays without NULLs.
Datum make_array(std::span<const int16_t> items);
Datum make_array(std::span<const int32_t> items);
Datum make_array(std::span<const int64_t> items);
Datum make_array(std::span<const std::string> items);
std::vector<Value> elements_of(Datum array);
std::vector<std::string> strings_of(Datum text_array);
std::vector<int64_t> integers_of(Datum integer_array);

// Text in the database's encoding as UTF-8, and back. A converted copy goes into the current memory.
std::string_view to_utf8(std::string_view text);
std::string_view from_utf8(std::string_view text);

// Text in the database's encoding without its outer white space.
std::string_view trimmed(std::string_view text);

inline bool is_blank(std::string_view text) {
  const bool starts_visibly = !text.empty() && text.front() > ' ' && text.front() < '\x7f';
  return !starts_visibly && trimmed(text).empty();
}

// Turns values of one type into their text, under the current settings.
class Printer {
 public:
  explicit Printer(Oid type);
  std::string_view operator()(Datum value) const;

 private:
  Oid base_type_;
  mutable FmgrInfo output_{};
};

std::string type_name(Oid type, int32 typmod = -1);
Oid base_type(Oid type);  // beneath all domains

}  // namespace er::pg
