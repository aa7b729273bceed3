#pragma once

#include "store/scope.h"

namespace er::store {

// Gathers the record that a row of the table names in that column. Fails if there is no such record.
inline void gather_named(Scope& scope, const catalog::TableFormat& table, pg::RowView row, size_t column) {
  const auto number = static_cast<RecordNo>(row.integer(column));
  scope.gather(number);
  if (!scope.is_gathered(number))
    throw catalog::damage(concat(table.name(), " names record ", number, ", which is missing"));
}

}  // namespace er::store
