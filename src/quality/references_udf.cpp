#include "catalog/access.h"
#include "pg/arguments.h"
#include "quality/target.h"

namespace er::quality {

// What a reference says of its target is checked only when it is added, as another owner may change the target later.
ER_PROCEDURE(er_check_reference) {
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
}

}  // namespace er::quality
