// What a type or an expression means today, as a text that changes when the meaning may have. The text holds no OID,
// so it survives a dump. Answers are kept until the server says that its catalogs have changed.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pg/row.h"

namespace er::pg {

// Covers the columns' types, with their labels, fields, constraints and casts, and the versions of their collations.
std::string definitions_behind(std::span<const Column> columns);

// Covers the functions, operators, types, collations and settings that the SQL names, and those that their definitions
// name in turn. It goes by words, as the body of a function has no other form, so it may cover too much. It does not
// cover code in C, or what a function reads from tables.
std::string definitions_behind(std::string_view sql);

// In their order. There are none unless the type is an enum.
struct EnumLabel {
  Oid oid;
  std::string text;
};
std::vector<EnumLabel> labels_of(Oid type);

}  // namespace er::pg
