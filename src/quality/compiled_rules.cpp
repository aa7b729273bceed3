#include "quality/compiled_rules.h"

#include "base/interrupt.h"
#include "store/records.h"

namespace er::quality {
namespace {

std::string description_of(const Rule& rule) {
  return concat(rule.is_cleanser() ? "cleanser " : "check ", quoted_name(rule.name));
}

// A function may return an array in a form that the next function would change in place.
pg::Value flattened(const pg::Column& column, pg::Value value) {
  const bool is_expanded = value && column.length == -1 && VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(*value));
  return is_expanded ? pg::copy_value(column, value) : value;
}

}  // namespace

std::unique_ptr<CompiledRules> CompiledRules::of(const Rules& rules, Phase phase, const catalog::Dataset& dataset) {
  return rules.of(phase, dataset).empty() ? nullptr : std::make_unique<CompiledRules>(rules, phase, dataset);
}

CompiledRules::CompiledRules(const Rules& rules, Phase phase, const catalog::Dataset& dataset) : phase_(phase) {
  const pg::Columns columns = phase == Phase::source ? store::readable_columns(dataset) : dataset.attributes;
  const Rules own = rules.of(phase, dataset);
  for (const Rule& rule : own.all()) {
    Step& step = steps_.emplace_back(Step{rule});
    const std::string description = description_of(rule);
    if (rule.is_cleanser()) {
      step.attribute =
          pg::require_column(dataset.attributes, rule.attribute,
                             concat("the ", dataset.is_child() ? "dataset" : "entity", " of ", description));
      step.expression = std::make_unique<pg::Expressions>(
          rule.expression, columns,
          pg::Expressions::Options{.argument = description, .assigned = &dataset.attributes[step.attribute]});
    } else {
      step.expression = pg::Expressions::condition(rule.expression, columns, description);
    }
    if (rule.applies_when.empty()) continue;
    step.applies_when = pg::Expressions::condition(rule.applies_when, columns, concat("applies_when of ", description));
  }
}

void CompiledRules::run(Step& step, store::CheckedRow& row) {
  if (step.rule.is_cleanser() && std::ranges::count(row.pinned, step.attribute) > 0) return;
  if (step.applies_when && !step.applies_when->holds(row.values)) return;
  const pg::Value value = step.expression->evaluate(0, row.values);
  const Rule& rule = step.rule;
  if (rule.is_cleanser()) return row.values.set(step.attribute, flattened(step.expression->result(0), value));
  if (!value || DatumGetBool(*value)) return;
  row.findings.push_back(
      {.rule = rule.name,
       .message = rule.message.empty() ? concat("it is not true that ", rule.expression) : rule.message,
       .rejects = rule.rejects});
  row.confidence *= 1 - rule.downgrade;
}

void CompiledRules::apply(std::span<store::CheckedRow* const> rows) {
  size_t next_step = 0;  // of the row that is under way
  const auto finish_row = [&](store::CheckedRow& row) {
    check_interrupts();
    for (; next_step < steps_.size(); ++next_step) run(steps_[next_step], row);
    next_step = 0;
  };
  // One subtransaction serves up to the next error.
  while (!rows.empty()) {
    std::optional<pg::Failure> failure;
    try {
      failure = pg::attempt([&] {
        for (; !rows.empty(); rows = rows.subspan(1)) finish_row(*rows.front());
      });
    } catch (pg::ServerError& error) {
      if (next_step < steps_.size()) error.explain(concat("in ", description_of(steps_[next_step].rule)), {});
      throw;
    }
    if (!failure) break;

    Step& step = steps_[next_step++];
    step.expression->recover();
    if (step.applies_when) step.applies_when->recover();
    rows.front()->findings.push_back(
        {.rule = step.rule.name, .message = concat("the rule raised an error: ", failure->message), .rejects = true});
    // Later rules count on a cleanser's work. A golden row is published whatever happens, so it gets them all.
    if (step.rule.is_cleanser() && phase_ == Phase::source) next_step = steps_.size();
  }
}

}  // namespace er::quality
