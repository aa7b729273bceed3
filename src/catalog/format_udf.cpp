// The stored format, for the extension's SQL.
#include <array>

#include "catalog/schema.h"
#include "pg/arguments.h"

namespace er::catalog {
namespace {

void list_table(const TableFormat& format, const std::string& dataset, pg::ResultSet& result) {
  static constexpr std::array roles{"configuration", "log", "cache", "original", "derived", "published", "bookkeeping"};
  static constexpr std::array erasures{"impersonal", "by_record", "by_membership", "by_listed_key", "by_own_rule"};
  std::vector<std::string> columns;
  std::vector<std::string> record_columns;
  for (const TableFormat::Column& column : format.columns) {
    columns.push_back(column.name);
    if (column.type == Type::record) record_columns.push_back(column.name);
  }
  const char* sequence = format.traits.sequence;
  result.add({pg::make_text(format.name(dataset)), pg::make_text(dataset),
              pg::make_text(roles.at(static_cast<size_t>(format.role))),
              pg::text_unless_empty(format.is_versioned() ? format.history_name(dataset) : ""),
              pg::make_text(erasures.at(static_cast<size_t>(format.erasure))), pg::make_array(columns),
              pg::make_array(record_columns), pg::text_unless_empty(sequence == nullptr ? "" : sequence),
              pg::text_unless_empty(format.numbered_column ? columns[*format.numbered_column] : "")});
}

}  // namespace

ER_FUNCTION(er_format_version) { return Int32GetDatum(format_version); }

ER_PROCEDURE(er_relations_for) {
  pg::ResultSet result(fcinfo);
  for (const std::string& dataset : pg::strings_of(pg::Arguments(fcinfo).required(0))) {
    const auto list_view = [&](const std::string& name) {
      result.add({pg::make_text(name), pg::make_text(dataset), pg::make_text("view"), {}, {}, {}, {}, {}, {}});
    };
    for (const TableFormat* format : tables.all) {
      if (dataset.empty() || format->traits.per_dataset) list_table(*format, dataset, result);
    }
    for (const std::string& view : tables.views_per_dataset)
      list_view(concat(view, dataset.empty() ? "" : "_", dataset));
    if (dataset.empty()) std::ranges::for_each(tables.views, list_view);
  }
}

ER_PROCEDURE(er_create_tables) {
  const pg::Arguments arguments(fcinfo);
  create_tables(arguments.text(0), arguments.optional_text(1), arguments.text(2));
}

}  // namespace er::catalog
