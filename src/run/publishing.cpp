#include "run/publishing.h"

#include <set>

#include "base/vectors.h"
#include "pg/names.h"
#include "quality/compiled_rules.h"
#include "survive/publish/publisher.h"

namespace er::run {

using catalog::tables;
using store::RecordNo;

std::string Publishing::stamp(const catalog::Configuration& config, const quality::Rules& rules) {
  return survive::stamp_of(config)
      .add(rules.of(quality::Phase::golden).stamp())
      .add(config.references)
      .add_sql("< <= = <> >= > + - * /")  // survivorship takes these from the attributes' types
      .text();
}

// A steward or a golden cleanser may have replaced a referring value. No record holds that value, so a scan of the
// references would miss it.
std::vector<RecordNo> Publishing::records_with_replaced_keys() const {
  std::set<std::pair<std::string, std::string>> referring;
  for (const catalog::Reference& reference : view_.config.references) {
    for (const std::string& column : pg::parse_names(reference.columns, "columns"))
      referring.emplace(reference.dataset->name, column);
  }
  const bool cleanses_keys = std::ranges::any_of(rules_.all(), [&](const catalog::QualityRule& rule) {
    return rule.phase == quality::Phase::golden && referring.contains({rule.dataset, rule.attribute});
  });
  std::vector<RecordNo> found;
  if (cleanses_keys) {
    const store::Records records(view_, view_.config.main_dataset());
    records.scan([&](const pg::StoredRow& record) {
      if (records.layout().is_active(record)) found.push_back(records.layout().number_of(record));
    });
    return found;
  }
  store::TableView(view_, tables.overrides).scan([&](const pg::StoredRow& pin) {
    if (referring.contains({"", std::string(pin.text(tables.overrides.attribute))}))
      found.push_back(static_cast<RecordNo>(pin.integer(tables.overrides.record_no)));
  });
  return found;
}

std::vector<RecordNo> Publishing::follow_references(store::Applied& applied, store::Output& output,
                                                    bool publishes_everything) {
  const auto changes = references_.take_changes(applied, output, quality::Target::Change::any);
  if (changes.empty() || publishes_everything) return {};
  std::vector<RecordNo> records = records_with_replaced_keys();
  store::Records parents(view_, view_.config.main_dataset());
  references_.scan(
      [&](const quality::Reference& reference, quality::SourceKey key) {
        const auto found = changes.find(reference.target_entity);
        return found != changes.end() && found->second.may_have(key);
      },
      [&](const catalog::Dataset& dataset, pg::RowView row) {
        const store::RecordLayout layout(dataset);
        const pg::RowView* record = &row;
        if (dataset.is_child()) record = parents.first(tables.records.by_key, {row[layout.source], row[layout.parent]});
        if (record != nullptr) records.push_back(parents.layout().number_of(*record));
      });
  return records;
}

Published Publishing::publish(store::Output& output, std::unique_ptr<store::Scope> scope, std::vector<GlobalId> ids,
                              std::vector<RecordNo> records, bool everything) {
  if (!everything && ids.empty() && records.empty()) return {};
  sort_and_drop_repeats(ids);
  sort_and_drop_repeats(records);

  if (!scope) scope = std::make_unique<store::Scope>(view_);
  if (!scope->is_everything() && (everything || !scope->gather_clusters(ids, records))) {
    scope = nullptr;
    scope = std::make_unique<store::Scope>(view_);
    scope->seal_with_everything([](Node, pg::RowView) {});
  }
  for (const RecordNo record : records) {
    if (const GlobalId id = scope->id_of(record); id > no_id) ids.push_back(id);
  }
  sort_and_drop_repeats(ids);

  const auto finishing_of = [&](const catalog::Dataset& dataset) {
    return survive::Finishing{quality::CompiledRules::of(rules_, quality::Phase::golden, dataset),
                              references_.derived_columns(dataset)};
  };
  return survive::publish(*scope, ids, everything, finishing_of, output);
}

void log_publishing(Batch& batch, FunctionRef<Published()> publish) {
  const TimedStep step(batch.add_step("survive"));
  const Published counts = publish();
  if (counts.empty()) step->skipped = "no cluster changed";
  for (size_t i = 0; i < counts.size(); ++i)
    (i == 0 ? *step : batch.add_step("survive", {}, batch.view.config.datasets[i].name)).counts = counts[i];
}

}  // namespace er::run
