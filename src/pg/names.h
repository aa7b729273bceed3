// Names as users give them, and as generated SQL needs them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pg/row.h"

namespace er::pg {

std::string identifier(std::string_view name);
std::string identifiers(std::span<const std::string> names);  // with commas between
std::string qualified(std::string_view schema, std::string_view name);
std::string literal(std::string_view text);

// A comma-separated list with SQL's quoting. `argument` names it in an error.
std::vector<std::string> parse_names(std::string_view list, std::string_view argument);

// The same, of things that are named by a text: an unquoted name finds one with capitals too, if that leaves no doubt.
std::vector<std::string> resolve_names(const std::string& list, std::string_view argument,
                                       const std::vector<std::string>& known, std::string_view kind);

// The relation that a name means under the current search path, locked as for reading.
Oid find_relation(std::string_view name,
                  const std::string& hint =
                      "Write it as in SQL: with its schema, and in double quotes if it has capitals or spaces.");

// Its name with its schema, quoted.
std::string relation_name(Oid relation);

// The column of that name, else the only one that differs from it just in letter case or outer space.
std::optional<size_t> find_column_loosely(std::span<const Column> columns, std::string_view name);

// The same, but fails as require_column does.
const Column& require_column_loosely(std::span<const Column> columns, std::string_view name, std::string_view owner);

}  // namespace er::pg
