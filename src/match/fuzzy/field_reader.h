#pragma once

#include <array>
#include <span>
#include <vector>

#include "match/fuzzy/compare/field.h"
#include "pg/row.h"

namespace er::match {

// Reads a fuzzy rule's fields from records, as UTF-8 text.
class FieldReader {
 public:
  FieldReader(const fuzzy::RuleFields& fields, const pg::Columns& columns);

  // Empty where a value is NULL. Valid until the next call, or until the current memory is freed.
  std::span<const std::string_view> operator()(pg::RowView record);

 private:
  struct FieldColumn {
    size_t column;
    pg::Printer print;
    bool is_date;
    std::array<char, 10> date = {};
  };

  std::vector<FieldColumn> columns_;
  std::vector<std::string_view> texts_;
};

}  // namespace er::match
