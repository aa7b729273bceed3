// The shell of the functions that read an entity. Each is carried out by its namesake in schema er_internal.
#include <vector>

#include "base/text.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/snapshot.h"
#include "run/session.h"

namespace er::run {
namespace {

Datum read_entity(FunctionCallInfo call, Access needed) {
  const pg::Arguments arguments(call);
  pg::Parameters parameters;
  std::vector<std::string> placeholders;
  for (size_t i = 0; i < arguments.size(); ++i) {
    parameters.emplace_back(arguments.type(i), arguments[i]);
    placeholders.push_back(concat("$", i + 1));
  }
  const std::string query =
      concat("SELECT * FROM er_internal.", pg::identifier(arguments.routine_name()), "(", join(placeholders), ")");

  std::optional<pg::ResultSet> rows;
  if (call->flinfo->fn_retset) rows.emplace(call);
  std::optional<std::string> text;
  {
    Session session(arguments.text(0), needed, Patience::none_needed());
    const pg::ResultTypes types = rows ? pg::ResultTypes(rows->columns()) : pg::ResultTypes{TEXTOID};
    session.entity().execute(query, parameters, types, [&](pg::RowView row) {
      if (rows) rows->add(row);
      if (!rows && row[0]) text = row.text(0);
    });
  }
  call->isnull = !rows && !text;
  return pg::make_optional_text(text).value_or(0);
}

}  // namespace

// For functions that return a set, or one text.
ER_FUNCTION(er_read_as_reader) { return read_entity(fcinfo, Access::reader); }
ER_FUNCTION(er_read_as_steward) {
  const auto snapshot = pg::ReadSnapshot::of_statement();  // these read attributes, whose tables may be rewritten
  return read_entity(fcinfo, Access::steward);
}

ER_FUNCTION(er_batch_group_of) {
  const store::Entity entity(pg::Arguments(fcinfo).text(0));
  const store::ConfigRows rows = has_access(entity, Access::reader) ? entity.config("er_entity") : store::ConfigRows();
  fcinfo->isnull = rows.empty() || !rows.front().has("batch_group");
  return fcinfo->isnull ? 0 : pg::make_text(rows.front().text("batch_group"));
}

}  // namespace er::run
