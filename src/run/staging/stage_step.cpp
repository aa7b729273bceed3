#include "run/staging/stage_step.h"

#include "pg/snapshot.h"
#include "run/staging/staging.h"

namespace er::run {

void stage(store::Batch& batch, store::Applied& applied, const StageOptions& options) {
  Staging staging(batch, applied, options, quality::Rules::configured(batch.entity), Staging::Purpose::load);
  staging.call_hooks("post_landing");
  staging.lock_sources();
  for (const std::string& query : options.later_inputs) pg::lock_inputs(query);
  pg::ReadSnapshot::renew();
  staging.load();
  staging.call_hooks("post_stage");
}

}  // namespace er::run
