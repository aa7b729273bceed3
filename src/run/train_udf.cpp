#include "base/text.h"
#include "match/fuzzy/rule.h"
#include "pg/arguments.h"
#include "run/batch_shell.h"

namespace er::run {
namespace {

store::ConfigRows rules_to_train(const store::Entity& entity, const std::optional<std::string>& wanted) {
  store::ConfigRows rules = entity.rules("er_match_rules");
  std::erase_if(rules, [](const store::ConfigRow& rule) { return rule.text("kind") != "fuzzy"; });
  if (rules.empty()) {
    throw Error(sqlstate::object_not_in_prerequisite_state,
                concat("entity ", quoted_name(entity.name()), " has no fuzzy rule to train"),
                "Add one to the enabled ruleset with er.add_fuzzy_rule.");
  }
  std::ranges::sort(rules, {}, [](const store::ConfigRow& rule) { return rule.text("rule"); });
  if (!wanted) return rules;
  std::vector<std::string> names;
  for (const store::ConfigRow& rule : rules) {
    if (names.emplace_back(rule.text("rule")) == *wanted) return {rule};
  }
  throw Error(sqlstate::undefined_object, concat("there is no fuzzy rule ", quoted_name(*wanted)),
              suggest(*wanted, names, "fuzzy rules"));
}

}  // namespace

ER_FUNCTION(er_train) {
  const pg::Arguments arguments(fcinfo);
  std::string summary;
  run_batch({.entity = arguments.text(0),
             .kind = "train",
             .patience = Patience::of(arguments.required(2)),
             .logs_failure_of = fcinfo},
            [&](OpenBatch& open) {
              store::Batch& batch = open.batch;
              store::Records records(batch, batch.entity.main_dataset());
              size_t count = 0;
              for (const store::ConfigRow& rule : rules_to_train(batch.entity, arguments.optional_text(1))) {
                count = match::FuzzyRule(batch, rule).train(records);
              }
              summary = concat(batch.entity.name(), ", batch ", batch.id, ": ",
                               count == 0           ? "no record is staged, so nothing was learned"
                               : batch.changed_data ? concat("trained on ", count, " records; the next run applies it")
                                                    : concat("trained on ", count, " records; nothing has changed"));
            });
  pg::notice(summary);
  return 0;
}

}  // namespace er::run
