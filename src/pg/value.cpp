#include "pg/value.h"

#include "base/text.h"

extern "C" {
#include <mb/pg_wchar.h>
#include <utils/array.h>
}

namespace er::pg {
namespace {

template <typename Integer>
Datum make_integer_array(std::span<const Integer> items, Oid type) {
  if (items.empty()) return PointerGetDatum(call([&] { return construct_empty_array(type); }));
  const size_t size = ARR_OVERHEAD_NONULLS(1) + items.size_bytes();
  auto* array = static_cast<ArrayType*>(call([&] { return palloc0(size); }));
  SET_VARSIZE(array, size);
  array->ndim = 1;
  array->elemtype = type;
  ARR_DIMS(array)[0] = static_cast<int>(items.size());
  ARR_LBOUND(array)[0] = 1;
  memcpy(ARR_DATA_PTR(array), items.data(), items.size_bytes());
  return PointerGetDatum(array);
}

// A SQL_ASCII database does not know its encoding; its bytes are taken as they are.
bool needs_conversion(std::string_view text) {
  const int encoding = GetDatabaseEncoding();
  return encoding != PG_UTF8 && encoding != PG_SQL_ASCII && !is_ascii(text);
}

}  // namespace

Datum detoasted_copy(Datum value) {
  return PointerGetDatum(call([&] { return PG_DETOAST_DATUM_PACKED(value); }));
}

Datum make_text(std::string_view text) {
  return PointerGetDatum(call([&] { return cstring_to_text_with_len(text.data(), static_cast<int>(text.size())); }));
}

Datum make_array(std::span<const int16_t> items) { return make_integer_array(items, INT2OID); }
Datum make_array(std::span<const int32_t> items) { return make_integer_array(items, INT4OID); }
Datum make_array(std::span<const int64_t> items) { return make_integer_array(items, INT8OID); }

Datum make_array(std::span<const std::string> items) {
  std::vector<Datum> texts(items.size());
  std::ranges::transform(items, texts.begin(), make_text);
  return PointerGetDatum(call(
      [&] { return construct_array(texts.data(), static_cast<int>(texts.size()), TEXTOID, -1, false, TYPALIGN_INT); }));
}

std::vector<Value> elements_of(Datum array) {
  Datum* values = nullptr;
  bool* nulls = nullptr;
  int count = 0;
  call([&] {
    ArrayType* plain = DatumGetArrayTypeP(array);
    int16 length = 0;
    bool by_value = false;
    char align = 0;
    get_typlenbyvalalign(ARR_ELEMTYPE(plain), &length, &by_value, &align);
    deconstruct_array(plain, ARR_ELEMTYPE(plain), length, by_value, align, &values, &nulls, &count);
  });
  std::vector<Value> elements(count);
  for (int i = 0; i < count; ++i) {
    if (!nulls[i]) elements[i] = values[i];
  }
  return elements;
}

std::vector<std::string> strings_of(Datum text_array) {
  std::vector<std::string> strings;
  for (const Value element : elements_of(text_array)) strings.emplace_back(element ? view_of(*element) : "");
  return strings;
}

std::vector<int64_t> integers_of(Datum integer_array) {
  std::vector<int64_t> integers;
  for (const Value element : elements_of(integer_array)) {
    if (element) integers.push_back(DatumGetInt64(*element));  // narrower integers come sign-extended
  }
  return integers;
}

std::string_view to_utf8(std::string_view text) {
  if (!needs_conversion(text)) return text;
  return call([&] { return pg_server_to_any(text.data(), static_cast<int>(text.size()), PG_UTF8); });
}

std::string_view from_utf8(std::string_view text) {
  if (!needs_conversion(text)) return text;
  return call([&] { return pg_any_to_server(text.data(), static_cast<int>(text.size()), PG_UTF8); });
}

std::string_view trimmed(std::string_view text) { return from_utf8(trim(to_utf8(text))); }

Printer::Printer(Oid type) : base_type_(base_type(type)) {
  call([&] {
    Oid function = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(base_type_, &function, &is_varlena);
    fmgr_info(function, &output_);
  });
}

std::string_view Printer::operator()(Datum value) const {
  if (base_type_ == TEXTOID || base_type_ == VARCHAROID) return view_of(value);
  if (base_type_ == BPCHAROID) {  // its padding is no part of the value
    const std::string_view padded = view_of(value);
    return padded.substr(0, padded.find_last_not_of(' ') + 1);
  }
  return call([&] { return OutputFunctionCall(&output_, value); });
}

Oid base_type(Oid type) {
  return call([&] { return getBaseType(type); });
}

std::string type_name(Oid type, int32 typmod) {
  return call([&] { return format_type_extended(type, typmod, typmod < 0 ? 0 : FORMAT_TYPE_TYPEMOD_GIVEN); });
}

}  // namespace er::pg
