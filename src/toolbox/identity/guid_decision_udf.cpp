#include "pg/arguments.h"
#include "toolbox/identity/policy_table.h"

namespace er::toolbox {

ER_FUNCTION(er_guid_decision) {
  const pg::Arguments arguments(fcinfo);
  const identity::Action action = arguments[0] ? identity::action_named(arguments.text(0)) : identity::Action::none;
  const identity::Ruling ruling = read_policy(arguments[1]).ruling(action);
  return pg::result_row(fcinfo, {BoolGetDatum(ruling.persist), BoolGetDatum(ruling.approval)});
}

}  // namespace er::toolbox
