#include "catalog/access.h"
#include "match/pair_rule.h"
#include "pg/arguments.h"

namespace er::match {

// Fails now as the next run would.
ER_PROCEDURE(er_check_pairs) {
  const pg::Arguments arguments(fcinfo);
  const catalog::BorrowedEntity entity(arguments.text(0));
  GivenPairs::check(arguments.text(1));
}

}  // namespace er::match
