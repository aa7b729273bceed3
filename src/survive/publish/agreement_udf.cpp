// For er.learn_trust: how often each source agrees with verified values.
#include <map>

#include "pg/arguments.h"
#include "pg/cast.h"
#include "pg/key_text.h"
#include "pg/query.h"
#include "pg/value_order.h"

namespace er::survive {

ER_PROCEDURE(er_count_agreement) {
  enum Column : size_t { source, claimed, verified };
  struct Tally {
    int64_t compared = 0;
    int64_t agreed = 0;
  };

  const std::string query = pg::Arguments(fcinfo).text(0);
  const pg::Columns columns = pg::describe(query);
  if (columns.size() != 3 || !columns[source].is_text) {
    throw Error(sqlstate::datatype_mismatch, "the query is not of a source and two values", "Call er.learn_trust.");
  }
  const pg::Column& attribute = columns[claimed];
  const pg::ValueOrder order(attribute);
  const auto key_of = [&](Datum value) {
    return order.key(attribute.is_text ? pg::make_text(pg::tidied(pg::view_of(value))) : value);
  };

  std::map<std::string, Tally> tallies;
  pg::explained(concat("comparing the verified values of ", quoted_name(attribute.name)),
                "Correct that value, or give the verified column its attribute's type.", [&] {
                  pg::Cast cast(columns[verified], attribute);
                  pg::read_rows(query, columns, [&](pg::RowView row) {
                    if (pg::is_missing(attribute, row[claimed]) || pg::is_missing(columns[verified], row[verified]))
                      return;
                    const pg::Value truth = cast(row.values[verified]);
                    Tally& tally = tallies[std::string(row.text(source))];
                    ++tally.compared;
                    tally.agreed += truth && order.equal(key_of(row.values[claimed]), key_of(*truth)) ? 1 : 0;
                  });
                });

  pg::ResultSet result(fcinfo);
  for (const auto& [name, tally] : tallies) {
    result.add({pg::make_text(name), Int64GetDatum(tally.compared), Int64GetDatum(tally.agreed)});
  }
}

}  // namespace er::survive
