#include "match/fuzzy/field_reader.h"

extern "C" {
#include <utils/date.h>
#include <utils/datetime.h>
}

namespace er::match {
namespace {

// As the server would print it, in a tenth of the time. Declines a year that has not four digits.
bool print_date(DateADT date, std::array<char, 10>& text) {
  if (DATE_NOT_FINITE(date)) return false;
  int year = 0;
  int month = 0;
  int day = 0;
  j2date(date + POSTGRES_EPOCH_JDATE, &year, &month, &day);
  if (year < 1 || year > 9999) return false;
  const auto digit = [](int number) { return static_cast<char>('0' + number % 10); };
  text = {
      digit(year / 1000), digit(year / 100), digit(year / 10), digit(year), '-', digit(month / 10), digit(month), '-',
      digit(day / 10),    digit(day)};
  return true;
}

}  // namespace

FieldReader::FieldReader(const fuzzy::RuleFields& fields, const pg::Columns& columns) : texts_(fields.size()) {
  for (const fuzzy::RuleField& field : fields) {
    const size_t column = pg::require_column(columns, field.column, "the entity");
    columns_.push_back({column, pg::Printer(columns[column].type), columns[column].type == DATEOID});
  }
}

std::span<const std::string_view> FieldReader::operator()(pg::RowView record) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    FieldColumn& field = columns_[i];
    const pg::Value value = record[field.column];
    if (!value) {
      texts_[i] = {};
    } else if (field.is_date && print_date(DatumGetDateADT(*value), field.date)) {
      texts_[i] = {field.date.data(), field.date.size()};
    } else {
      texts_[i] = pg::to_utf8(field.print(*value));
    }
  }
  return texts_;
}

}  // namespace er::match
