#include "identity/policy_table.h"
#include "pg/arguments.h"

namespace er::identity {

ER_FUNCTION(er_guid_decision) {
  const pg::Arguments arguments(fcinfo);
  const Action action = arguments[0] ? action_named(arguments.text(0)) : Action::none;
  const Ruling ruling = read_policy(arguments[1]).ruling(action);
  return pg::result_row(fcinfo, {BoolGetDatum(ruling.persist), BoolGetDatum(ruling.approval)});
}

}  // namespace er::identity
