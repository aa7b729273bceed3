#include "store/config_row.h"

#include <cstdlib>

namespace er::store {

std::vector<ConfigRow> ConfigRow::read_all(const pg::Table& table) {
  std::vector<ConfigRow> rows;
  table.scan([&](const pg::StoredRow& stored) {
    ConfigRow& row = rows.emplace_back();
    for (size_t i = 0; i < table.columns().size(); ++i) {
      const pg::Column& column = table.columns()[i];
      Cell& cell = row.cells_[column.name];
      if (const pg::Value value = stored[i]) {
        cell.text = pg::Printer(column.type)(*value);
        if (column.type == TEXTARRAYOID) cell.list = pg::strings_of(*value);
      }
    }
  });
  return rows;
}

const ConfigRow::Cell& ConfigRow::cell(std::string_view column) const {
  const auto found = cells_.find(column);
  if (found != cells_.end()) return found->second;
  throw Error(sqlstate::object_not_in_prerequisite_state,
              concat("a configuration table lacks its column ", quoted_name(column)), "Undo the ALTER TABLE.");
}

int64_t ConfigRow::integer(std::string_view column) const { return std::strtoll(text(column).c_str(), nullptr, 10); }

double ConfigRow::real(std::string_view column) const { return std::strtod(text(column).c_str(), nullptr); }

std::string ConfigRow::content() const {
  std::string content;
  for (const auto& [name, cell] : cells_) {
    if (cell.text && name != "ruleset") content += concat(name, "=", cell.text->size(), ":", *cell.text);
  }
  return content;
}

}  // namespace er::store
