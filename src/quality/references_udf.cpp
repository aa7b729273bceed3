#include "catalog/borrowed_entity.h"
#include "pg/arguments.h"
#include "quality/target.h"

namespace er::quality {
namespace {

// Any role can make a schema that only looks like an entity, and that must not stop the caller.
bool refers_to(const std::string& entity, const std::string& target) try {
  bool found = false;
  catalog::Entity(entity)
      .open_unchecked(tables.references.name(), {{"target_entity", TEXTOID}})
      ->scan([&](const pg::StoredRow& reference) { found = found || reference.text(0) == target; });
  return found;
} catch (const Error&) {
  return false;
}

}  // namespace

ER_FUNCTION(er_entities_referring_to) {
  const catalog::BorrowedEntity target(pg::Arguments(fcinfo).text(0));
  std::vector<std::string> names;
  target.execute(
      "SELECT nspname::text FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace "
      "WHERE relname = 'er_references' AND relkind = 'r' AND relpersistence <> 't' AND nspname <> $1 ORDER BY nspname",
      {target.name()}, {TEXTOID}, [&](pg::RowView row) { names.emplace_back(row.text(0)); });
  std::erase_if(names, [&](const std::string& name) { return !refers_to(name, target.name()); });
  return pg::make_array(names);
}

// What a reference says of its target is checked only when it is added, as another owner may change the target later.
ER_FUNCTION(er_check_reference) {
  const pg::Arguments arguments(fcinfo);
  const catalog::BorrowedEntity entity(arguments.text(0));
  const store::View view(entity);
  for (const catalog::Reference& reference : view.config.references) {
    if (reference.rule != arguments.text(1)) continue;
    const Target target(view, catalog::Entity(reference.target_entity).name());
    const catalog::Configuration& config = target.view().config;
    // A target without sources may be set up later.
    if (!reference.target_source.empty() && !config.sources.empty()) config.source(reference.target_source);
  }
  return 0;
}

}  // namespace er::quality
