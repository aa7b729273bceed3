#include "store/stamp.h"

#include "base/bytes.h"
#include "base/hash.h"

namespace er::store {

Stamp& Stamp::add(std::string_view text) {
  append_sized(content_, text);
  return *this;
}

Stamp& Stamp::add(const pg::Columns& columns) {
  for (const pg::Column& column : columns) add(column.name).add(pg::type_name(column.type, column.typmod));
  return *this;
}

Stamp& Stamp::add(const ConfigRows& rows) {
  std::vector<std::string> contents(rows.size());
  std::ranges::transform(rows, contents.begin(), &ConfigRow::content);
  std::ranges::sort(contents);
  for (const std::string& content : contents) add(content);
  return add("");
}

std::string Stamp::text() const {
  const Hash128 hash = hash128(content_);
  return concat(hash.high, ".", hash.low);
}

}  // namespace er::store
