#include "match/matcher.h"

#include <set>

#include "catalog/stamp.h"
#include "store/edits.h"

namespace er::match {
namespace {

using store::tables;
using Method = catalog::MatchRule::Method;

// Review rules come last, when it is known which of their pairs are in one cluster anyway.
int turn_of(const catalog::MatchRule& rule) {
  if (rule.method != Method::key) return 1;
  return rule.is_for_review ? 2 : 0;
}

}  // namespace

Matcher::Matcher(const store::View& view, catalog::MatchRules rules) : view_(view), config_(rules) {
  std::ranges::sort(rules, {}, [](const catalog::MatchRule& rule) { return std::pair(turn_of(rule), rule.name); });
  for (const catalog::MatchRule& rule : rules) {
    if (rule.method == Method::key)
      rules_.push_back(std::make_unique<KeyRule>(view.workspace, rule, view.config.main_dataset()));
    if (rule.method == Method::pairs) rules_.push_back(std::make_unique<PairRule>(view, rule));
    if (rule.method == Method::fuzzy) rules_.push_back(std::make_unique<FuzzyRule>(view, rule));
  }
}

std::string Matcher::stamp() const {
  catalog::Stamp stamp = catalog::Stamp::of_this_release();
  stamp.add(config_).add(view_.config.main_dataset().attributes);
  std::set<std::string> expressions;
  for (const catalog::MatchRule& rule : config_) expressions.insert({rule.keys, rule.condition.value_or("")});
  for (const std::string& expression : expressions) stamp.add_sql(expression);
  for (const FuzzyRule* rule : rules_of<FuzzyRule>()) stamp.add(rule->model_digest());
  return stamp.text();
}

void put_rules_into_effect(const store::View& view, store::Output& output) {
  const catalog::MatchRules& rules = view.config.configured.match;
  store::TableView table(view, tables.match_rules_in_effect);
  store::Edits edits(table, output);
  table.scan([&](const pg::StoredRow& row) {
    if (std::ranges::count(rules, row.text(tables.match_rules.rule), &catalog::MatchRule::name) == 0) edits.remove(row);
  });
  pg::Row row = table.new_row();
  row.set(tables.match_rules.ruleset, pg::make_text(""));
  for (const catalog::MatchRule& rule : rules) {
    // A rule's content is its packed row, without the ruleset that comes first.
    const pg::RowView rest = pg::unpack_copy(std::span(table.columns()).subspan(1), rule.content, CurrentMemoryContext);
    for (size_t column = 1; column < row.size(); ++column) row.set(column, rest[column - 1]);
    edits.put(row);
  }
  edits.finish();
  drop_rows_of_no_rule(view, output, tables.pairs, rules, [](const auto& rule, pg::RowView pair) {
    return rule.name == pair.text(tables.pairs.rule) && (rule.method == Method::pairs || rule.method == Method::fuzzy);
  });
  StoredModel::drop_unused(view, output);
}

}  // namespace er::match
