// The shell of the functions that read an entity. Each is carried out by its namesake in schema er_internal.
#include <vector>

#include "base/text.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/snapshot.h"
#include "run/session.h"

namespace er::run {
namespace {

Datum call_namesake(FunctionCallInfo call, catalog::Access needed) {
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
    Session session(arguments.text(0), needed, Locking::none());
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
ER_FUNCTION(er_read_as_reader) { return call_namesake(fcinfo, catalog::Access::reader); }
ER_FUNCTION(er_read_as_steward) {
  const auto snapshot = pg::ReadSnapshot::of_statement();  // these read attributes, whose tables may be rewritten
  return call_namesake(fcinfo, catalog::Access::steward);
}

ER_FUNCTION(er_batch_group_of) {
  const catalog::Entity entity(pg::Arguments(fcinfo).text(0));
  pg::Value group;
  if (has_access(entity, catalog::Access::reader)) {  // in any format, and during a restore
    entity.open_unchecked(catalog::tables.entity.name(), {{"batch_group", TEXTOID}})
        ->scan([&, memory = CurrentMemoryContext](const pg::StoredRow& row) {
          const pg::AllocateIn caller(memory);
          if (row[0]) group = pg::make_text(row.text(0));
        });
  }
  fcinfo->isnull = !group;
  return group.value_or(0);
}

}  // namespace er::run
