#include <set>

#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/query.h"
#include "pg/snapshot.h"
#include "pg/value_order.h"
#include "toolbox/identity/policy_table.h"

namespace er::toolbox {
namespace {

constexpr const char* shape =
    "A policy has one row for an action: action text, and the booleans persist_guid, manual_approval and "
    "persist_manual_action.";

}  // namespace

identity::Policy read_policy(pg::Value table) {
  identity::Policy policy;
  if (!table) return policy;
  const Oid relation = DatumGetObjectId(*table);
  if (pg::call([&] { return get_rel_name(relation); }) == nullptr) {
    throw Error(sqlstate::undefined_table, concat("there is no policy table with OID ", relation), "Give its name.");
  }
  const std::string name = pg::relation_name(relation);
  const pg::Columns columns = pg::describe(concat("TABLE ", name));
  const std::vector<std::string> flags{"persist_guid", "manual_approval", "persist_manual_action"};
  pg::require_column(columns, "action", name);
  for (const std::string& flag : flags) {
    if (pg::base_type(columns[pg::require_column(columns, flag, name)].type) == BOOLOID) continue;
    throw Error(sqlstate::datatype_mismatch, concat("column ", quoted_name(flag), " of ", name, " is not boolean"),
                shape);
  }

  std::set<identity::Action> seen;
  const std::string query = concat("SELECT action::pg_catalog.text, ", pg::identifiers(flags), " FROM ", name);
  const auto snapshot = pg::ReadSnapshot::of_statement({query});
  pg::read_rows(query, {TEXTOID, BOOLOID, BOOLOID, BOOLOID}, [&](pg::RowView row) {
    const identity::Action action = identity::action_named(row.text(0));
    if (!seen.insert(action).second) {
      throw Error(sqlstate::unique_violation, concat(name, " has two rows for ", quoted_name(row.text(0))), shape);
    }
    for (size_t i = 0; i < flags.size(); ++i) {
      if (row[i + 1]) continue;
      throw Error(sqlstate::null_value_not_allowed,
                  concat(name, " has NULL in ", quoted_name(flags[i]), " for ", quoted_name(row.text(0))),
                  "Set it to true or false.");
    }
    policy.set(action, {row.flag(1), row.flag(2), row.flag(3)});
  });
  return policy;
}

ER_FUNCTION(er_guid_decision) {
  const pg::Arguments arguments(fcinfo);
  const identity::Action action = arguments[0] ? identity::action_named(arguments.text(0)) : identity::Action::none;
  const identity::Ruling ruling = read_policy(arguments[1]).ruling(action);
  return pg::result_row(fcinfo, {BoolGetDatum(ruling.persist), BoolGetDatum(ruling.approval)});
}

}  // namespace er::toolbox
