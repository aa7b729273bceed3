#pragma once

#include <string>
#include <vector>

#include "pg/row.h"

namespace er::toolbox {

// A user's table, view or foreign table.
struct NamedRelation {
  explicit NamedRelation(const std::string& given);

  // The column of that name, but for letter case and outer space. Fails with the nearest name.
  size_t require(const std::string& column) const;

  // For each column, the position of the column of `other` with the same name. No position occurs twice.
  std::vector<std::optional<size_t>> namesakes_in(const NamedRelation& other) const;

  Oid oid;
  std::string name;  // quoted, with its schema
  pg::Columns columns;
};

// Two columns of the same name, read as one type, so that their values can be compared.
struct ColumnPair {
  // Fails if they have no type in common.
  ColumnPair(const NamedRelation& first, size_t in_first, const NamedRelation& second, size_t in_second);

  pg::Column common;
  std::string first_sql;
  std::string second_sql;
  bool needs_cast;
};

// The names in a `key` argument. Fails if there are none.
std::vector<std::string> key_names(const std::string& list);

}  // namespace er::toolbox
