#include "run/publishing.h"

#include <set>

#include "base/vectors.h"
#include "pg/names.h"
#include "quality/compiled_rules.h"
#include "survive/publish/publisher.h"

namespace er::run {

std::string Publishing::stamp(const store::Entity& entity, const quality::Rules& rules) {
  return survive::Publisher::stamp(entity)
      .add(rules.of(quality::Phase::golden).stamp())
      .add(entity.config("er_references"))
      .add_sql("< <= = <> >= > + - * /")  // survivorship takes these from the attributes' types
      .text();
}

// A key that a steward or a golden cleanser has put in is in no record, where the scan of references would find it.
void Publishing::follow_replaced_keys() {
  std::set<std::pair<std::string, std::string>> referring;
  for (const store::ConfigRow& reference : batch_.entity.config("er_references")) {
    for (const std::string& column : pg::parse_names(reference.text("columns"), "columns"))
      referring.emplace(reference.text("dataset"), column);
  }
  const bool cleanses_keys = std::ranges::any_of(rules_.all(), [&](const quality::Rule& rule) {
    return rule.phase == quality::Phase::golden && referring.contains({rule.dataset, rule.attribute});
  });
  if (cleanses_keys) {
    const store::Records records(batch_, batch_.entity.main_dataset());
    records.scan([&](const pg::StoredRow& record) {
      if (records.layout().is_active(record)) batch_.work.to_publish.push_back(records.layout().number_of(record));
    });
    return;
  }
  survive::Overrides(batch_).scan([&](const pg::StoredRow& pin) {
    if (referring.contains({"", std::string(pin.text(survive::Overrides::attribute))}))
      batch_.work.to_publish.push_back(static_cast<store::RecordNo>(pin.integer(survive::Overrides::record)));
  });
}

void Publishing::follow_references(store::Applied& applied, bool publishes_everything) {
  const auto changes = references_.take_changes(applied, quality::Target::Change::any);
  if (changes.empty() || publishes_everything) return;
  follow_replaced_keys();
  store::Records parents(batch_, batch_.entity.main_dataset());
  references_.scan(
      [&](const quality::Reference& reference, quality::SourceKey key) {
        const auto found = changes.find(reference.target_entity);
        return found != changes.end() && found->second.may_have(key);
      },
      [&](const store::Dataset& dataset, pg::RowView row) {
        const store::RecordLayout layout(dataset);
        const pg::RowView* record = &row;
        if (dataset.is_child())
          record = parents.first(store::Records::by_key, {row[layout.source], row[layout.parent]});
        if (record != nullptr) batch_.work.to_publish.push_back(parents.layout().number_of(*record));
      });
}

void Publishing::publish(std::unique_ptr<store::Scope> scope, bool everything) {
  store::Step& step = batch_.add_step("survive");
  const store::StepTimer timer(step);
  std::vector<GlobalId> ids = std::exchange(batch_.work.ids_to_publish, {});
  std::vector<store::RecordNo> records = std::exchange(batch_.work.to_publish, {});
  if (!everything && ids.empty() && records.empty()) {
    step.skipped = "no entity changed";
    return;
  }
  sort_and_drop_repeats(ids);
  sort_and_drop_repeats(records);

  if (!scope) scope = std::make_unique<store::Scope>(batch_);
  if (!scope->is_everything() && (everything || !scope->gather_entities(ids, records))) {
    scope = nullptr;
    scope = std::make_unique<store::Scope>(batch_);
    scope->seal_with_everything([](Node, pg::RowView) {});
  }
  for (const store::RecordNo record : records) {
    if (const GlobalId id = scope->id_of(record); id > no_id) ids.push_back(id);
  }
  sort_and_drop_repeats(ids);

  survive::Publisher publisher(batch_, [&](const store::Dataset& dataset) {
    return survive::Finishing{quality::CompiledRules::of(rules_, quality::Phase::golden, dataset),
                              references_.derived_columns(dataset)};
  });
  step.counts = publisher.publish(*scope, ids, everything);
}

}  // namespace er::run
