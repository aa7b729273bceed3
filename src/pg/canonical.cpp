#include "pg/canonical.h"

#include <cmath>
#include <limits>

#include "base/bytes.h"
#include "base/text.h"

extern "C" {
#include <utils/numeric.h>
#include <utils/timestamp.h>
}

namespace er::pg {
namespace {

void append_real(std::string& out, double value) {
  out += bytes_of(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0);  // -0 becomes 0
}

// citext, or a collation that is not deterministic.
bool ignores_case(const Column& column, Oid base_type) {
  if (base_type != TEXTOID && base_type != VARCHAROID && base_type != BPCHAROID) return true;
  return OidIsValid(column.collation) && !call([&] { return get_collation_isdeterministic(column.collation); });
}

}  // namespace

Canonical::Canonical(const Column& column, Text text)
    : column_(column), trims_(text != Text::exact), folds_(text == Text::folded), print_(column.type) {
  const Oid type = call([&] { return getBaseType(column.type); });
  if (column.is_text) {
    form_ = Form::text;
    if (text == Text::exact) folds_ = ignores_case(column, type);
  } else if (type == NUMERICOID) {
    form_ = Form::numeric;
  } else if (type == FLOAT4OID) {
    form_ = Form::float4;
  } else if (type == FLOAT8OID) {
    form_ = Form::float8;
  } else if (type == INTERVALOID) {
    form_ = Form::interval;
  } else if (call([&] { return type_is_enum(type); })) {
    form_ = Form::printed;  // its numbers change in a dump, which hashes of it outlive
  } else if (column.by_value || type == UUIDOID || type == BYTEAOID) {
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
    case Form::text: {
      const std::string_view whole = to_utf8(print_(value));
      std::string_view text = trims_ ? trim(whole) : whole;
      std::string plain;
      if (trims_ && !is_ascii(text)) text = plain = with_plain_spaces(text);
      if (folds_) {
        append_folded(out, text);
      } else if (trims_) {
        append_composed(out, text);
      } else {
        out += text;
      }
      break;
    }
    case Form::numeric:
      out += call([&] { return numeric_normalize(DatumGetNumeric(value)); });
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
    case Form::printed:
      out += print_(value);
      break;
  }
}

}  // namespace er::pg
