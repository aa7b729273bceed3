#include <cmath>
#include <map>

#include "pg/arguments.h"
#include "pg/cast.h"
#include "pg/key_text.h"
#include "pg/query.h"
#include "pg/value_order.h"
#include "survive/trust_line.h"

extern "C" {
#include <utils/fmgrprotos.h>
}

namespace er::survive {
namespace {

double seconds_of(Datum interval) {
  const Datum epoch = pg::make_text("epoch");
  return DatumGetFloat8(pg::call([&] { return DirectFunctionCall2(interval_part, epoch, interval); }));
}

}  // namespace

ER_FUNCTION(er_trust) {
  const double max = PG_GETARG_FLOAT8(1);
  const double min = PG_GETARG_FLOAT8(2);
  const double decay = seconds_of(PG_GETARG_DATUM(3));
  const Curve curve = curve_named(pg::view_of(PG_GETARG_DATUM(4)));
  if (!std::isfinite(max - min) || min > max) {
    throw Error(sqlstate::invalid_parameter_value, "trust needs a finite \"max\" and a \"min\" that is not above it",
                "The arguments are age, max, min, decay and curve.");
  }
  if (decay <= 0) {
    throw Error(sqlstate::invalid_parameter_value, "the \"decay\" of trust is not above zero",
                "Give the time in which trust falls from max to min, such as '1 year'.");
  }
  return Float8GetDatum(trust_at(seconds_of(PG_GETARG_DATUM(0)), max, min, decay, curve));
}

// For er.learn_trust: how often each source agrees with verified values.
ER_PROCEDURE(er_count_agreement) {
  enum : size_t { source, claimed, verified };
  struct AgreementCount {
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

  std::map<std::string, AgreementCount> tallies;
  pg::explained(concat("comparing the verified values of ", quoted_name(attribute.name)),
                "Correct that value, or give the verified column its attribute's type.", [&] {
                  pg::Cast cast(columns[verified], attribute);
                  pg::read_rows(query, columns, [&](pg::RowView row) {
                    if (pg::is_missing(attribute, row[claimed]) || pg::is_missing(columns[verified], row[verified]))
                      return;
                    const pg::Value truth = cast(row.values[verified]);
                    AgreementCount& tally = tallies[std::string(row.text(source))];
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
