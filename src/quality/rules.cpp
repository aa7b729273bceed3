#include "quality/rules.h"

#include <tuple>

#include "base/bytes.h"
#include "store/stamp.h"
#include "store/versioned_table.h"

namespace er::quality {
namespace {

const char* name_of(Phase phase) { return phase == Phase::golden ? "golden" : "source"; }

}  // namespace

Rule::Rule(const store::ConfigRow& row)
    : name(row.text("rule")),
      position(row.integer("position")),
      suite(row.text("suite")),
      phase(row.text("phase") == name_of(Phase::golden) ? Phase::golden : Phase::source),
      dataset(row.text("dataset")),
      attribute(row.text("attribute")),
      expression(row.text("expression")),
      applies_when(row.text("applies_when")),
      rejects(row.text("severity") == "reject"),
      message(row.text("message")),
      downgrade(row.real("downgrade")) {}

Rules::Rules(const store::ConfigRows& rows) : rules_(rows.begin(), rows.end()) { sort(); }

void Rules::sort() {
  std::ranges::sort(rules_, {},
                    [](const Rule& rule) { return std::tuple(!rule.is_cleanser(), rule.position, rule.name); });
}

void Rules::put_into_effect(store::Batch& batch, Phase phase) const {
  const Rules wanted = of(phase);
  if (wanted.empty() && batch.table("er_rules_in_effect").filled_in == 0) return;
  store::VersionedTable table(batch, "er_rules_in_effect",
                              {{"phase", TEXTOID},
                               {"rule", TEXTOID},
                               {"suite", TEXTOID},
                               {"dataset", TEXTOID},
                               {"attribute", TEXTOID},
                               {"expression", TEXTOID},
                               {"applies_when", TEXTOID},
                               {"severity", TEXTOID},
                               {"message", TEXTOID},
                               {"position", INT8OID},
                               {"downgrade", FLOAT8OID}});
  std::vector<pg::Row> rows;
  for (const Rule& rule : wanted.all()) {
    pg::Row& row = rows.emplace_back(table.new_row());
    size_t column = 0;
    for (const std::string_view text : std::initializer_list<std::string_view>{
             name_of(phase), rule.name, rule.suite, rule.dataset, rule.attribute, rule.expression, rule.applies_when,
             rule.rejects ? "reject" : "warn", rule.message}) {
      row.set(column++, pg::make_text(text));
    }
    row.set(column++, Int64GetDatum(rule.position));
    row.set(column, Float8GetDatum(rule.downgrade));
  }
  table.put({pg::make_text(name_of(phase))}, std::vector<pg::RowView>(rows.begin(), rows.end()));
  table.sync();
}

Rules Rules::where(FunctionRef<bool(const Rule&)> is_wanted) const {
  Rules result = *this;
  std::erase_if(result.rules_, [&](const Rule& rule) { return !is_wanted(rule); });
  return result;
}

Rules Rules::of(Phase phase) const {
  return where([&](const Rule& rule) { return rule.phase == phase; });
}

Rules Rules::of(Phase phase, const store::Dataset& dataset) const {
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
  result.sort();
  return result;
}

std::string Rules::stamp() const {
  if (rules_.empty()) return {};
  store::Stamp stamp;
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
