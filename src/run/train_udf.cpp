#include "base/text.h"
#include "match/fuzzy/rule.h"
#include "pg/arguments.h"
#include "run/batch_shell.h"
#include "run/steps.h"

namespace er::run {
namespace {

catalog::MatchRules rules_to_train(const catalog::Configuration& config, const std::optional<std::string>& wanted) {
  catalog::MatchRules rules = config.configured.match;
  std::erase_if(rules, [](const catalog::MatchRule& rule) { return rule.method != catalog::MatchRule::Method::fuzzy; });
  if (rules.empty()) {
    throw Error(sqlstate::object_not_in_prerequisite_state,
                concat("entity ", quoted_name(config.entity), " has no fuzzy rule to train"),
                "Add one to the enabled ruleset with er.add_fuzzy_rule.");
  }
  if (!wanted) return rules;
  std::vector<std::string> names;
  for (const catalog::MatchRule& rule : rules) {
    if (names.emplace_back(rule.name) == *wanted) return {rule};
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
             .locking = Locking::of(arguments.required(2)),
             .logs_failure_of = fcinfo},
            [&](OpenBatch& open) {
              Batch& batch = open.batch;
              size_t count = 0;
              for (const catalog::MatchRule& rule : rules_to_train(batch.view.config, arguments.optional_text(1))) {
                match::FuzzyRule compiled(batch.view, rule);
                count = train(batch, compiled);
              }
              summary = concat(batch.entity.name(), ", batch ", batch.id, ": ",
                               count == 0 ? "no record is staged, so nothing was learned"
                               : batch.writer.has_changed_data
                                   ? concat("trained on ", count, " records; the next run applies it")
                                   : concat("trained on ", count, " records; nothing has changed"));
            });
  pg::notice(summary);
  return 0;
}

}  // namespace er::run
