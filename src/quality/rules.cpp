#include "quality/rules.h"

#include <tuple>

#include "base/bytes.h"
#include "catalog/stamp.h"
#include "store/edits.h"

namespace er::quality {
namespace {

const char* name_of(Phase phase) { return phase == Phase::golden ? "golden" : "source"; }

}  // namespace

Rules::Rules(std::vector<Rule> rules) : rules_(std::move(rules)) {
  std::ranges::sort(rules_, {},
                    [](const Rule& rule) { return std::tuple(!rule.is_cleanser(), rule.position, rule.name); });
}

void Rules::put_into_effect(const store::View& view, store::Output& output, Phase phase) const {
  const auto& format = catalog::tables.quality_rules_in_effect;
  const Rules wanted = of(phase);
  if (wanted.empty() && view.state_of(format).filled_in == 0) return;
  store::TableView table(view, format);
  store::Edits edits(table, output);
  edits.put_all({pg::make_text(name_of(phase))}, [&](store::RowSink add) {
    pg::Row row = table.new_row();
    for (const Rule& rule : wanted.all()) {
      row.set(format.phase, pg::make_text(name_of(phase)));
      row.set(format.rule, pg::make_text(rule.name));
      row.set(format.position, Int64GetDatum(rule.position));
      row.set(format.suite, pg::make_text(rule.suite));
      row.set(format.dataset, pg::make_text(rule.dataset));
      row.set(format.attribute, pg::make_text(rule.attribute));
      row.set(format.expression, pg::make_text(rule.expression));
      row.set(format.applies_when, pg::make_text(rule.applies_when));
      row.set(format.severity, pg::make_text(rule.rejects ? "reject" : "warn"));
      row.set(format.message, pg::make_text(rule.message));
      row.set(format.downgrade, Float8GetDatum(rule.downgrade));
      add(row);
    }
  });
  edits.finish();
}

Rules Rules::where(FunctionRef<bool(const Rule&)> is_wanted) const {
  Rules result = *this;
  std::erase_if(result.rules_, [&](const Rule& rule) { return !is_wanted(rule); });
  return result;
}

Rules Rules::of(Phase phase) const {
  return where([&](const Rule& rule) { return rule.phase == phase; });
}

Rules Rules::of(Phase phase, const catalog::Dataset& dataset) const {
  return where([&](const Rule& rule) { return rule.phase == phase && rule.dataset == dataset.name; });
}

Rules Rules::cleansers() const {
  return where([](const Rule& rule) { return rule.is_cleanser(); });
}

Rules Rules::checks() const {
  return where([](const Rule& rule) { return !rule.is_cleanser(); });
}

Rules Rules::with_suites_of(const Rules& newer, const std::vector<std::string>& suites) const {
  const auto is_named = [&](const Rule& rule) { return std::ranges::count(suites, rule.suite) > 0; };
  Rules result = newer.where(is_named);
  for (const Rule& rule : rules_) {
    const bool has_moved_in = std::ranges::count(result.rules_, rule.name, &Rule::name) > 0;
    if (!is_named(rule) && !has_moved_in) result.rules_.push_back(rule);
  }
  return Rules(std::move(result.rules_));
}

std::string Rules::stamp() const {
  if (rules_.empty()) return {};
  catalog::Stamp stamp;
  for (const Rule& rule : rules_) {
    stamp.add(rule.name).add(name_of(rule.phase)).add(rule.dataset).add(rule.attribute).add_sql(rule.expression);
    stamp.add_sql(rule.applies_when)
        .add(rule.rejects ? "reject" : "warn")
        .add(rule.message)
        .add(bytes_of(rule.downgrade));
  }
  return stamp.text();
}

}  // namespace er::quality
