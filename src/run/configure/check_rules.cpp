#include "run/configure/check_rules.h"

#include "match/conflict_rules.h"
#include "match/matcher.h"
#include "quality/compiled_rules.h"
#include "quality/references.h"
#include "store/view.h"
#include "survive/publish/composer.h"

namespace er::run {

void check_rules(catalog::Entity& entity) {
  const store::View view(entity);
  const catalog::Configuration& config = view.config;
  const match::Matcher matcher(view, config.all_match_rules);
  const match::ConflictRules conflicts(view, config.all_match_rules);
  const quality::References references(view);
  const quality::Rules quality_rules = quality::Rules::configured(config);
  for (const catalog::Dataset& dataset : config.datasets) {
    for (const quality::Phase phase : {quality::Phase::source, quality::Phase::golden})
      quality::CompiledRules::of(quality_rules, phase, dataset);
    const survive::Composer enabled(config, config.survivorship_of(dataset), 0);
  }
  for (const catalog::Survivorship& setting : config.survivorship) const survive::Composer composer(config, setting, 0);
}

}  // namespace er::run
