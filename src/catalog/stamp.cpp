#include "catalog/stamp.h"

#include <unicode/uversion.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "pg/definitions.h"

namespace er::catalog {

Stamp Stamp::of_this_release() {
  UVersionInfo icu;
  u_getVersion(icu);
  return Stamp().add(ER_VERSION).add(bytes_of(icu));
}

Stamp& Stamp::add_sql(std::string_view sql) { return add(sql).add(pg::definitions_behind(sql)); }

Stamp& Stamp::add(std::string_view text) {
  append_sized(content_, text);
  return *this;
}

Stamp& Stamp::add(const pg::Columns& columns) {
  for (const pg::Column& column : columns) add(column.name).add(pg::type_name(column.type, column.typmod));
  return add(pg::definitions_behind(columns));
}

std::string Stamp::text() const {
  const Hash128 hash = hash128(content_);
  return concat(hash.high, ".", hash.low);
}

}  // namespace er::catalog
