#include "run/configure/check_rules.h"

#include "match/conflict_rules.h"
#include "match/matcher.h"
#include "quality/compiled_rules.h"
#include "quality/references.h"
#include "store/dry_batch.h"
#include "survive/publish/composer.h"

namespace er::run {

void check_rules(store::Entity& entity) {
  store::DryBatch batch(entity);
  const store::ConfigRows& match_rules = entity.config("er_match_rules");
  const match::Matcher matcher(batch, match_rules);
  const match::ConflictRules conflicts(batch, match_rules);
  const quality::References references(batch);
  const quality::Rules quality_rules = quality::Rules::configured(entity);
  for (const store::Dataset& dataset : entity.datasets()) {
    for (const quality::Phase phase : {quality::Phase::source, quality::Phase::golden}) {
      quality::CompiledRules::of(quality_rules, phase, dataset);
    }
    const survive::Composer by_default(entity, dataset, nullptr, 0);
    for (const store::ConfigRow& setting : entity.config("er_survivorship", "dataset", dataset.name)) {
      const survive::Composer composer(entity, dataset, &setting, 0);
    }
  }
}

}  // namespace er::run
