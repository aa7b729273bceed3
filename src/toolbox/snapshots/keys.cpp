#include "toolbox/snapshots/keys.h"

#include <array>

#include "pg/settings.h"
#include "pg/value_order.h"

namespace er::toolbox {
namespace {

// Whether FixedFormats pins all that the type's text depends on. It does not for money, regclass and their containers.
bool is_ordinary(const pg::Column& column) {
  constexpr std::array types{BOOLOID, INT2OID,  INT4OID, INT8OID, NUMERICOID,   FLOAT4OID,      FLOAT8OID,
                             UUIDOID, BYTEAOID, DATEOID, TIMEOID, TIMESTAMPOID, TIMESTAMPTZOID, INTERVALOID};
  const Oid type = pg::base_type(column.type);
  return column.is_text || std::ranges::count(types, type) > 0 || pg::call([&] { return type_is_enum(type); });
}

}  // namespace

KeyPrinter::KeyPrinter(const pg::Columns& columns, const std::vector<size_t>& parts)
    : text_(columns, parts),
      needs_all_settings_(!std::ranges::all_of(parts, [&](size_t part) { return is_ordinary(columns[part]); })) {}

pg::Value KeyPrinter::operator()(pg::RowView row) {
  std::optional<pg::LocalSettings> settings;
  if (needs_all_settings_) {
    settings.emplace().pin_formats();
    settings->set("search_path", "pg_catalog");
  }
  const pg::FixedFormats formats;
  const std::optional<std::string_view> text = text_(row);
  return text ? pg::Value(pg::make_text(*text)) : pg::Value();
}

}  // namespace er::toolbox
