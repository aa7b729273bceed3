#include "pg/arguments.h"
#include "pg/settings.h"
#include "toolbox/identity/number_query.h"
#include "toolbox/identity/policy_table.h"
#include "toolbox/identity/reconciler.h"

namespace er::toolbox {
namespace {

std::optional<int64_t> number_of(pg::Value value) {
  return value ? std::optional(DatumGetInt64(*value)) : std::nullopt;
}

}  // namespace

ER_PROCEDURE(er_reconcile) {
  const pg::Arguments arguments(fcinfo);
  const identity::Policy policy = read_policy(arguments[1]);
  Workspace workspace = pg::make_workspace();
  Reconciler reconciler(workspace);
  read_numbers(arguments.text(0), "members", {"member", "old_id", "cluster"}, [&](pg::RowView row) {
    if (!row[0]) {
      throw Error(sqlstate::null_value_not_allowed, "a member is NULL",
                  "Give each row its member's number. After a FULL JOIN, take it from either side with coalesce.");
    }
    reconciler.add({row.integer(0), number_of(row[1]), number_of(row[2])});
  });

  std::array<pg::Value, identity::action_count> names;
  for (size_t i = 0; i < identity::action_count; ++i) {
    if (const char* name = name_of(static_cast<identity::Action>(i))) names.at(i) = pg::make_text(name);
  }
  pg::ResultSet result(fcinfo);
  reconciler.decide(policy, [&](const Fate& fate) {
    result.add({pg::optional_integer(fate.cluster), pg::optional_integer(fate.kept_id),
                names.at(static_cast<size_t>(fate.action)), Int64GetDatum(fate.change_set),
                BoolGetDatum(fate.needs_approval)});
  });
}

}  // namespace er::toolbox
