#include "survive/narrowing.h"

#include "base/text.h"
#include "pg/cast.h"
#include "pg/clock.h"
#include "pg/guard.h"

extern "C" {
#include <mb/pg_wchar.h>
}

namespace er::survive {

size_t RuleContext::find(const syntax::ColumnName& name) const {
  // SQL cuts long names short, both where it makes a column and where it names one.
  const std::string wanted = name.text.substr(
      0, pg::call([&] { return pg_mbcliplen(name.text.data(), static_cast<int>(name.text.size()), NAMEDATALEN - 1); }));
  const std::optional<size_t> found = pg::find_column(columns, wanted);
  if (!found) {
    throw RuleError(name.at, sqlstate::undefined_column, concat("there is no column ", quoted_name(wanted)),
                    suggest(wanted, pg::names_of(columns), "columns"));
  }
  if (pg::find_column(std::span(columns).subspan(*found + 1), wanted)) {
    throw RuleError(name.at, sqlstate::ambiguous_column, concat("there are two columns ", quoted_name(wanted)),
                    "Give one of them another name with AS.");
  }
  return *found;
}

void placed(size_t at, const char* hint, FunctionRef<void()> work) {
  try {
    work();
  } catch (const pg::ServerError& error) {
    const int code = error.data().sqlerrcode;
    const int category = ERRCODE_TO_CATEGORY(code);
    if (category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION) throw;
    throw RuleError(at, unpack_sql_state(code), error.what(), hint);
  }
}

Datum read_literal(const syntax::Expression& literal, Oid type) {
  if (pg::holds_times(type) && pg::names_a_moving_time(literal.text)) {
    throw RuleError(literal.at, sqlstate::invalid_parameter_value,
                    concat(quoted_name(literal.text), " depends on when it is read"), "Give the date or time itself.");
  }
  Datum value = 0;
  placed(literal.at, "A literal takes the type of what it meets. Write dates as 2024-12-31.",
         [&] { value = pg::value_from_text(pg::base_type(type), literal.text); });
  return value;
}

}  // namespace er::survive
