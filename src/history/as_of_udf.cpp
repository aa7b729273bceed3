#include "pg/arguments.h"
#include "pg/cast.h"

namespace er::history {

ER_FUNCTION(er_read_as_of) {
  const pg::Arguments arguments(fcinfo);
  Datum point = 0;
  pg::explained("in as_of", "Give a batch's number, a date such as '2030-01-31', or a time such as '2030-01-31 18:00'.",
                [&] { point = pg::value_from_text(arguments.type(1), arguments.text(0)); });
  return point;
}

}  // namespace er::history
