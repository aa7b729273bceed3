#include "pg/arguments.h"
#include "quality/references.h"
#include "store/borrowed_entity.h"
#include "store/dry_batch.h"
#include "store/source_names.h"

namespace er::quality {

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
