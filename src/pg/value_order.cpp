#include "pg/value_order.h"

#include "pg/guard.h"
#include "pg/settings.h"

extern "C" {
#include <utils/fmgroids.h>
#include <utils/pg_locale.h>
#include <utils/typcache.h>
}

namespace er::pg {
namespace {

ValueOrder::Form form_of_text(Oid collation) {
  if (collation == InvalidOid) return ValueOrder::Form::other;  // the server's function raises the right error
  return call([&] {
#if PG_VERSION_NUM >= 180000
    if (pg_newlocale_from_collation(collation)->collate_is_c) return ValueOrder::Form::bytes;
#else
    if (lc_collate_is_c(collation)) return ValueOrder::Form::bytes;
#endif
    return get_collation_isdeterministic(collation) ? ValueOrder::Form::collated : ValueOrder::Form::other;
  });
}

}  // namespace

ValueOrder::ValueOrder(const Column& column) : length_(column.length), collation_(column.collation) {
  const Oid type = base_type(column.type);
  const Oid function = call([&] { return lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc; });
  if (function == InvalidOid) {
    printer_.emplace(type);
    form_ = Form::bytes;
    length_ = -1;
    return;
  }
  call([&] { fmgr_info(function, &function_); });
  switch (function) {
    case F_BTBOOLCMP:
    case F_BTINT2CMP:
    case F_BTINT4CMP:
    case F_BTINT8CMP:
    case F_DATE_CMP:
    case F_TIME_CMP:
    case F_TIMESTAMP_CMP:
    case F_TIMESTAMPTZ_CMP:
    case F_CASH_CMP:
      form_ = Form::integer;
      unused_bits_ = 64 - 8 * length_;
      break;
    case F_UUID_CMP:
    case F_BYTEACMP:
      form_ = Form::bytes;
      break;
    case F_BTTEXTCMP:
      form_ = form_of_text(collation_);
      break;
    default:
      break;
  }
}

Datum ValueOrder::text_of(Datum value) const {
  const FixedFormats formats;
  return make_text((*printer_)(value));
}

int ValueOrder::by_function(Datum a, Datum b) const {
  return call([&] { return three_way(DatumGetInt32(FunctionCall2Coll(&function_, collation_, a, b)), 0); });
}

}  // namespace er::pg
