#include "pg/memory.h"
#include "toolbox/snapshots/keys.h"

extern "C" {
#include <funcapi.h>
}

namespace er::toolbox {
namespace {

// What a call site keeps. Its types are fixed, but with VARIADIC and an array the number of parts is not.
struct KeyCallSite {
  size_t part_count = 0;
  std::optional<KeyPrinter> printer;
};

}  // namespace

ER_FUNCTION(er_key) {
  Datum* values = nullptr;
  Oid* types = nullptr;
  bool* nulls = nullptr;
  const int count = pg::call([&] { return extract_variadic_args(fcinfo, 0, true, &values, &types, &nulls); });
  if (count <= 0) PG_RETURN_NULL();

  FmgrInfo* function = fcinfo->flinfo;
  if (function->fn_extra == nullptr) function->fn_extra = pg::make_owned_by<KeyCallSite>(function->fn_mcxt);
  KeyCallSite& site = *static_cast<KeyCallSite*>(function->fn_extra);
  if (std::vector<size_t> parts; !site.printer || site.part_count != static_cast<size_t>(count)) {
    const pg::AllocateIn scope(function->fn_mcxt);
    pg::Columns columns;
    for (int i = 0; i < count; ++i) {
      columns.push_back(pg::Column::of({}, types[i]));
      parts.push_back(i);
    }
    site.printer.emplace(columns, parts);
    site.part_count = count;
  }
  const pg::Value text = (*site.printer)({values, nulls});
  if (!text) PG_RETURN_NULL();
  return *text;
}

}  // namespace er::toolbox
