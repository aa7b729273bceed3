#include "pg/arguments.h"
#include "quality/references.h"
#include "store/borrowed_entity.h"
#include "store/dry_batch.h"
#include "store/source_names.h"

namespace er::quality {
namespace {

// Any role can make a schema that only looks like an entity, and that must not stop the caller.
bool refers_to(const std::string& entity, const std::string& target) try {
  bool found = false;
  store::Entity(entity).open("er_references", {{"target_entity", TEXTOID}})->scan([&](const pg::StoredRow& reference) {
    found = found || reference.text(0) == target;
  });
  return found;
} catch (const Error&) {
  return false;
}

}  // namespace

ER_FUNCTION(er_entities_referring_to) {
  const store::BorrowedEntity target(pg::Arguments(fcinfo).text(0));
  std::vector<std::string> names;
  target.execute(
      "SELECT nspname::text FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace "
      "WHERE relname = 'er_references' AND relkind = 'r' AND relpersistence <> 't' AND nspname <> $1 ORDER BY nspname",
      {target.name()}, {TEXTOID}, [&](pg::RowView row) { names.emplace_back(row.text(0)); });
  std::erase_if(names, [&](const std::string& name) { return !refers_to(name, target.name()); });
  return pg::make_array(names);
}

// What a reference says of its target is checked once, when it is added: the target is not this owner's to keep.
ER_FUNCTION(er_check_reference) {
  const pg::Arguments arguments(fcinfo);
  store::BorrowedEntity entity(arguments.text(0));
  store::DryBatch batch(entity);
  for (const store::ConfigRow& reference : entity.config("er_references", "rule", arguments.text(1))) {
    const store::Entity named(reference.text("target_entity"));
    const Target target(batch, named.name());
    // A target without sources may be set up later.
    if (reference.has("target_source") && !store::source_names(target.entity()).empty())
      store::require_source(target.entity(), reference.text("target_source"));
  }
  return 0;
}

}  // namespace er::quality
