#include "run/check_rules.h"

#include "match/matcher.h"
#include "survive/publish/composer.h"

namespace er::run {

void check_rules(store::Entity& entity) {
  store::Batch batch(entity, 0, 0);
  batch.dry_run = [](const std::string&, const std::string&, const char*) {};
  const store::ConfigRows& match_rules = entity.config("er_match_rules");
  match::compile_link_rules(batch, match_rules);
  const match::ConflictRules conflicts(batch, match_rules);
  for (const store::Dataset& dataset : entity.datasets()) {
    const survive::Composer by_default(entity, dataset, nullptr, 0);
    for (const store::ConfigRow& setting : entity.config("er_survivorship", "dataset", dataset.name)) {
      const survive::Composer composer(entity, dataset, &setting, 0);
    }
  }
}

}  // namespace er::run
