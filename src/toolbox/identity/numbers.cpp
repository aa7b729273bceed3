
#include "toolbox/identity/numbers.h"
#include "base/text.h"
#include "pg/query.h"
#include "pg/snapshot.h"
#include "pg/value_order.h"

namespace er::toolbox {

void read_numbers(const std::string& query, const std::string& argument, const std::vector<std::string>& names,
                  FunctionRef<void(pg::RowView)> visit) {
  const std::string example = concat("Give a query such as: SELECT ", join(names), " FROM my_table");
  pg::Columns columns;
  pg::explained(concat("reading the argument ", quoted_name(argument)), example,
                [&] { columns = pg::describe(query); });
  if (columns.size() != names.size()) {
    throw Error(sqlstate::datatype_mismatch,
                concat("the query of ", argument, " must have ", names.size(), " columns, and has ", columns.size()),
                example);
  }
  for (const pg::Column& column : columns) {
    const Oid type = pg::base_type(column.type);
    if (type == INT8OID || type == INT4OID || type == INT2OID) continue;
    throw Error(sqlstate::datatype_mismatch,
                concat("column ", quoted_name(column.name), " of the query of ", argument, " is of type ",
                       pg::type_name(column.type), ", not bigint"),
                "Cast it to bigint, or number its values with an identity column or dense_rank().");
  }

  const size_t most_rows = NumberSlots::most_numbers / 2;
  size_t rows = 0;
  const auto snapshot = pg::ReadSnapshot::of_statement({query});
  pg::read_rows(query, columns, [&](pg::RowView row) {
    if (++rows > most_rows) {
      throw Error(sqlstate::program_limit_exceeded, concat("the query of ", argument, " has over ", most_rows, " rows"),
                  "Divide them into parts that share nothing.");
    }
    visit(row);
  });
}

}  // namespace er::toolbox
