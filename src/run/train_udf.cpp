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

ER_PROCEDURE(er_train) {
  const pg::Arguments arguments(fcinfo);
  const BatchCall call{.entity = arguments.text(0),
                       .kind = "train",
                       .locking = Locking::of(arguments.required(2)),
                       .logs_failure_of = fcinfo};
  run_batch(call, [&](OpenBatch& batch) -> std::string {
    size_t count = 0;
    for (const catalog::MatchRule& rule : rules_to_train(batch.view.config, arguments.optional_text(1))) {
      match::FuzzyRule compiled(batch.view, rule);
      count = train(batch, compiled);
    }
    if (count == 0) return "no record is staged, so nothing was learned";
    return concat("trained on ", count, " records; ",
                  batch.writer.has_changed_data ? "the next run applies it" : "nothing has changed");
  });
}

}  // namespace er::run
