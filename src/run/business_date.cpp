#include "run/business_date.h"

#include "pg/cast.h"
#include "pg/names.h"

extern "C" {
#include <access/xact.h>
#include <utils/timestamp.h>
}

namespace er::run {

void set_business_date(OpenBatch& open, const pg::Arguments& arguments, size_t position) {
  const std::optional<int64_t> in_effect = open.log.head().as_of;
  TimestampTz as_of = in_effect.value_or(GetCurrentTransactionStartTimestamp());
  if (const pg::Value given = arguments[position]) {
    pg::explained("in as_of", "Give a date or a time, such as '2030-01-31'.", [&] {
      pg::Cast cast = pg::Cast::of_argument(arguments.type(position), pg::Column::of("as_of", TIMESTAMPTZOID));
      as_of = DatumGetTimestampTz(cast(*given).value_or(as_of));
    });
  }
  const pg::Printer print(TIMESTAMPTZOID);
  if (TIMESTAMP_NOT_FINITE(as_of)) {
    throw Error(sqlstate::invalid_parameter_value, concat("as_of is ", print(TimestampTzGetDatum(as_of))),
                "Give a real date.");
  }
  if (in_effect && as_of < *in_effect) {
    // now() is when the transaction began, which may be before a run that this one has waited for.
    if (as_of != GetCurrentTransactionStartTimestamp() || *in_effect > GetCurrentTimestamp()) {
      LoggedBatch earlier = open.log.head();
      while (earlier.as_of > as_of) earlier = open.log.parent_of(earlier);
      throw Error(sqlstate::invalid_parameter_value,
                  concat("as_of ", print(TimestampTzGetDatum(as_of)), " precedes ",
                         print(TimestampTzGetDatum(*in_effect)), ", that of the run in effect"),
                  concat("To load that date, first undo the later runs: CALL er.rollback(",
                         pg::literal(open.batch.entity.name()), ", to_batch => ", earlier.id, ")."));
    }
    as_of = *in_effect;
  }
  open.entry.as_of = open.batch.view.as_of = as_of;
}

}  // namespace er::run
