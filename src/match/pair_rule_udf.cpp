#include "match/pair_rule.h"
#include "pg/arguments.h"
#include "store/borrowed_entity.h"

namespace er::match {

// Fails now as the next run would.
ER_FUNCTION(er_check_pairs) {
  const pg::Arguments arguments(fcinfo);
  const store::BorrowedEntity entity(arguments.text(0));
  pg::read_rows(concat(PairRule::query_of(arguments.text(1)), " LIMIT 0"), PairRule::query_types(), [](pg::RowView) {});
  return 0;
}

}  // namespace er::match
