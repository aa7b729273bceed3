#include <cmath>

#include "pg/arguments.h"
#include "survive/trust_curve.h"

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

}  // namespace er::survive
