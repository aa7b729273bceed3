#include "base/text.h"
#include "pg/arguments.h"
#include "quality/references.h"
#include "store/borrowed_entity.h"

namespace er::quality {
namespace {

// Only a source that is there already can be checked; the referring entity may be set up first.
void check_target_source(const store::Entity& target, const store::ConfigRow& reference) {
  std::vector<std::string> sources;
  for (const store::ConfigRow& row : target.config("er_sources")) sources.push_back(row.text("source_name"));
  const std::string source = reference.text("target_source");
  if (!reference.has("target_source") || sources.empty() || std::ranges::count(sources, source) > 0) return;
  throw Error(sqlstate::undefined_object,
              concat("entity ", quoted_name(target.name()), " has no source ", quoted_name(source)),
              suggest(source, sources, "sources"));
}

}  // namespace

// What a reference says of its target is checked once, when it is added: the target is not this owner's to keep.
ER_FUNCTION(er_check_reference) {
  const pg::Arguments arguments(fcinfo);
  store::BorrowedEntity entity(arguments.text(0));
  store::Batch batch(entity, 0, 0);
  batch.dry_run = [](const std::string&, const std::string&, const char*) {};
  for (const store::ConfigRow& reference : entity.config("er_references", "rule", arguments.text(1))) {
    const store::Entity named(reference.text("target_entity"));
    check_target_source(Target(batch, named.name()).entity(), reference);
  }
  return 0;
}

}  // namespace er::quality
