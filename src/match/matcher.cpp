#include "match/matcher.h"

#include <set>
#include <tuple>

#include "store/stamp.h"

namespace er::match {
namespace {

// Review rules come last, when it is known which of their pairs are in one cluster anyway.
int turn_of(const store::ConfigRow& rule) {
  if (rule.text("kind") != "key") return 1;
  return rule.flag("review") ? 2 : 0;
}

}  // namespace

Matcher::Matcher(store::Batch& batch, store::ConfigRows rules) : batch_(batch), config_(rules) {
  std::ranges::sort(rules, {},
                    [](const store::ConfigRow& rule) { return std::tuple(turn_of(rule), rule.text("rule")); });
  for (const store::ConfigRow& rule : rules) {
    const std::string kind = rule.text("kind");
    if (kind == "key") rules_.push_back(std::make_unique<KeyRule>(batch.workspace, rule, batch.entity.main_dataset()));
    if (kind == "pairs") rules_.push_back(std::make_unique<PairRule>(batch, rule));
    if (kind == "fuzzy") rules_.push_back(std::make_unique<FuzzyRule>(batch, rule));
  }
}

void Matcher::refresh(store::Scope& scope, std::span<const std::string> skip_guard) const {
  for (PairRule* rule : rules_of<PairRule>()) rule->refresh(scope, std::ranges::count(skip_guard, rule->name()) > 0);
  for (FuzzyRule* rule : rules_of<FuzzyRule>()) {
    if (rule->model_digest().empty() && !batch_.dry_run) rule->train(scope.records());
  }
}

std::string Matcher::stamp() const {
  store::Stamp stamp = store::Stamp::of_this_release();
  stamp.add(config_).add(batch_.entity.main_dataset().attributes);
  std::set<std::string> expressions;
  for (const store::ConfigRow& rule : config_) expressions.insert({rule.text("keys"), rule.text("condition")});
  for (const std::string& expression : expressions) stamp.add_sql(expression);
  for (const FuzzyRule* rule : rules_of<FuzzyRule>()) stamp.add(rule->model_digest());
  return stamp.text();
}

}  // namespace er::match
