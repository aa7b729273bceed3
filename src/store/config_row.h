#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pg/table.h"

namespace er::store {

// A row of one of an entity's small configuration tables, by column name.
class ConfigRow {
 public:
  static std::vector<ConfigRow> read_all(const pg::Table& table);

  bool has(std::string_view column) const { return cell(column).text.has_value(); }

  // NULL reads as empty, 0 or false.
  std::string text(std::string_view column) const { return cell(column).text.value_or(""); }
  bool flag(std::string_view column) const { return cell(column).text == "t"; }
  int64_t integer(std::string_view column) const;
  double real(std::string_view column) const;
  const std::vector<std::string>& list(std::string_view column) const { return cell(column).list; }

  // For stamps: all but its ruleset, as the same rules give the same result under any name.
  std::string content() const;

 private:
  struct Cell {
    std::optional<std::string> text;
    std::vector<std::string> list;  // of a text[]
  };

  const Cell& cell(std::string_view column) const;

  std::map<std::string, Cell, std::less<>> cells_;
};

using ConfigRows = std::vector<ConfigRow>;

}  // namespace er::store
