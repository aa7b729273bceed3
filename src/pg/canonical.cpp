#include "pg/canonical.h"

#include <array>
#include <cmath>
#include <limits>

#include "base/bytes.h"
#include "base/text.h"

extern "C" {
#include <mb/pg_wchar.h>
#include <parser/parse_coerce.h>
#include <utils/array.h>
#include <utils/jsonb.h>
#include <utils/multirangetypes.h>
#include <utils/numeric.h>
#include <utils/typcache.h>
}

namespace er::pg {
namespace {

void append_real(std::string& out, double value) {
  out += bytes_of(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0);  // -0 becomes 0
}

void append_numeric(std::string& out, Numeric value) {
  out += call([&] { return numeric_normalize(value); });
}

// The server keeps an object's keys in order, so only numbers have several spellings.
void append_jsonb(std::string& out, Datum value) {
  JsonbIterator* iterator = call([&] { return JsonbIteratorInit(&DatumGetJsonbP(value)->root); });
  JsonbValue item;
  while (const JsonbIteratorToken token = call([&] { return JsonbIteratorNext(&iterator, &item, false); })) {
    out += static_cast<char>(token);
    if (token == WJB_END_ARRAY || token == WJB_END_OBJECT) continue;
    out += static_cast<char>(item.type);
    if (item.type == jbvArray) out += bytes_of(item.val.array.rawScalar);
    if (item.type == jbvBool) out += bytes_of(item.val.boolean);
    if (item.type == jbvString) append_sized(out, {item.val.string.val, static_cast<size_t>(item.val.string.len)});
    if (item.type == jbvNumeric) append_numeric(out, item.val.numeric);
    out += ' ';
  }
}

// The server hashes the collation's sort key, which it does not hand out in every version. Two seeds give 128 bits.
void append_collated(std::string& out, std::string_view text, Oid collation) {
  const Datum value = make_text(text);
  for (const int64_t seed : {1, 2})
    out += bytes_of(call([&] { return DirectFunctionCall2Coll(hashtextextended, collation, value, seed); }));
}

// Whether the value is an OID that stands for a name, as with an enum or regclass.
bool is_name_of_object(Oid type) {
  return call(
      [&] { return type_is_enum(type) || (type != OIDOID && type != INT4OID && IsBinaryCoercible(type, OIDOID)); });
}

}  // namespace

Canonical::Canonical(const Column& column, Text text)
    : column_(column), trims_(text != Text::exact), folds_(text == Text::folded), print_(column.type) {
  const Oid type = base_type(column.type);
  const char kind = call([&] { return get_typtype(type); });
  const auto add_part = [&](Oid part_type, Oid collation) {
    parts_.emplace_back(Column::of({}, part_type, -1, collation), Text::exact);
  };
  if (column.is_text) {
    form_ = Form::text;
    const bool is_citext = type != TEXTOID && type != VARCHAROID && type != BPCHAROID;
    if (text == Text::exact) folds_ = is_citext;
    collates_ = text != Text::tidy && OidIsValid(column.collation) &&
                !call([&] { return get_collation_isdeterministic(column.collation); });
  } else if (type == NUMERICOID) {
    form_ = Form::numeric;
  } else if (type == FLOAT4OID) {
    form_ = Form::float4;
  } else if (type == FLOAT8OID) {
    form_ = Form::float8;
  } else if (type == INTERVALOID) {
    form_ = Form::interval;
  } else if (type == JSONBOID) {
    form_ = Form::jsonb;
  } else if (const Oid element = call([&] { return get_element_type(type); })) {
    form_ = Form::array;
    add_part(element, column.collation);
  } else if (kind == TYPTYPE_RANGE) {
    form_ = Form::range;
    add_part(call([&] { return get_range_subtype(type); }), call([&] { return get_range_collation(type); }));
  } else if (kind == TYPTYPE_MULTIRANGE) {
    form_ = Form::multirange;
    add_part(call([&] { return get_multirange_range(type); }), InvalidOid);
  } else if (kind == TYPTYPE_COMPOSITE) {
    form_ = Form::row;
    for (const Column& field : columns_of(call([&] { return lookup_rowtype_tupdesc_copy(type, -1); }))) {
      if (!field.is_dropped) parts_.emplace_back(field, Text::exact);
    }
  } else if (type == RECORDOID) {
    form_ = Form::row;
  } else if ((column.by_value && !is_name_of_object(type)) || type == UUIDOID || type == BYTEAOID) {
    form_ = Form::bytes;
  }
}

void Canonical::append(std::string& out, Value value) const {
  const size_t start = out.size();
  out.append(sizeof(uint32_t), '\xff');  // the length, which stays all ones for NULL
  if (!value) return;
  append_content(out, *value);
  const auto length = static_cast<uint32_t>(out.size() - start - sizeof(uint32_t));
  memcpy(out.data() + start, &length, sizeof length);
}

void Canonical::append_content(std::string& out, Datum value) const {
  switch (form_) {
    case Form::bytes:
      if (column_.by_value) {
        out.append(bytes_of(value).substr(0, column_.length));
      } else {
        out += column_.length < 0 ? view_of(value) : std::string_view(DatumGetPointer(value), column_.length);
      }
      break;
    case Form::text:
      append_text(out, value);
      break;
    case Form::numeric:
      append_numeric(out, call([&] { return DatumGetNumeric(value); }));
      break;
    case Form::float4:
      append_real(out, DatumGetFloat4(value));
      break;
    case Form::float8:
      append_real(out, DatumGetFloat8(value));
      break;
    case Form::interval: {
      const Interval* interval = DatumGetIntervalP(value);
      const __int128 days = __int128{interval->month} * DAYS_PER_MONTH + interval->day;
      out += bytes_of(days * USECS_PER_DAY + interval->time);
      break;
    }
    case Form::jsonb:
      append_jsonb(out, value);
      break;
    case Form::array:
      append_array(out, value);
      break;
    case Form::range:
      append_range(out, value);
      break;
    case Form::multirange: {
      int32 count = 0;
      RangeType** ranges = nullptr;
      call([&] {
        multirange_deserialize(lookup_type_cache(parts_[0].column_.type, TYPECACHE_RANGE_INFO),
                               DatumGetMultirangeTypeP(value), &count, &ranges);
      });
      for (const RangeType* range : std::span(ranges, count)) parts_[0].append(out, PointerGetDatum(range));
      break;
    }
    case Form::row:
      append_row(out, value);
      break;
    case Form::printed:
      out += print_(value);
      break;
  }
}

void Canonical::append_text(std::string& out, Datum value) const {
  const std::string_view whole = to_utf8(print_(value));
  std::string_view text = trims_ ? trim(whole) : whole;
  std::string plain;
  if (trims_ && !is_ascii(text)) text = plain = with_plain_spaces(text);
  const size_t start = out.size();
  if (folds_) {
    append_folded(out, text);
  } else if (trims_) {
    append_composed(out, text);
  } else {
    out += text;
  }
  if (!collates_) return;
  // Another encoding may lack a folded letter.
  const std::string tidy(GetDatabaseEncoding() == PG_UTF8 ? std::string_view(out).substr(start) : from_utf8(text));
  out.resize(start);
  append_collated(out, tidy, column_.collation);
}

void Canonical::append_array(std::string& out, Datum value) const {
  ArrayType* array = call([&] { return DatumGetArrayTypeP(value); });
  // The lower bounds follow the lengths.
  append_sized(out, bytes_of_all<int>({ARR_DIMS(array), 2 * static_cast<size_t>(ARR_NDIM(array))}));
  for (const Value element : elements_of(PointerGetDatum(array))) parts_[0].append(out, element);
}

void Canonical::append_range(std::string& out, Datum value) const {
  std::array<RangeBound, 2> bounds{};
  bool is_empty = false;
  call([&] {
    const RangeType* range = DatumGetRangeTypeP(value);
    range_deserialize(lookup_type_cache(RangeTypeGetOid(range), TYPECACHE_RANGE_INFO), range, &bounds.front(),
                      &bounds.back(), &is_empty);
  });
  if (is_empty) return;
  for (const RangeBound& bound : bounds) {
    out += bytes_of(bound.inclusive);
    parts_[0].append(out, bound.infinite ? Value() : bound.val);
  }
}

// The fields of an anonymous row are known only from the value itself.
void Canonical::append_row(std::string& out, Datum value) const {
  HeapTupleData tuple{};
  TupleDesc descriptor = call([&] {
    check_stack_depth();
    tuple.t_data = DatumGetHeapTupleHeader(value);
    tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
    return lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(tuple.t_data), HeapTupleHeaderGetTypMod(tuple.t_data));
  });
  Row fields(descriptor->natts);
  call([&] { heap_deform_tuple(&tuple, descriptor, fields.values(), fields.nulls()); });
  size_t part = 0;
  for (int i = 0; i < descriptor->natts; ++i) {
    const FormData_pg_attribute* field = TupleDescAttr(descriptor, i);
    if (field->attisdropped) continue;
    if (part < parts_.size() && parts_[part].column_.type == field->atttypid) {
      parts_[part++].append(out, fields[i]);
    } else {
      Canonical(Column::of({}, field->atttypid, -1, field->attcollation), Text::exact).append(out, fields[i]);
    }
  }
  pfree(descriptor);
}

}  // namespace er::pg
