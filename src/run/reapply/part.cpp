#include "run/reapply/part.h"

#include "quality/compiled_rules.h"
#include "run/publishing.h"
#include "run/reapply/journal.h"
#include "run/staging/staging.h"
#include "stage/restager.h"

namespace er::run {
namespace {

void consolidate(store::Batch& batch, const quality::Rules& rules) {
  store::Applied applied(batch);
  consolidate_stored_rows(batch, applied, rules);
  Publishing(batch, rules).follow_references(applied, false);
}

}  // namespace

std::string ReapplyPart::name() const {
  if (kind != Kind::records) return kind == Kind::relations ? "references" : "golden";
  return store::Dataset{NameStr(dataset), {}, {}}.table("records");
}

void ReapplyPart::carry_out(store::Entity& entity, std::span<const int64_t> items) const {
  store::Batch batch(entity, batch_id, as_of);
  batch.progress.mute();
  const quality::Rules rules = quality::Rules::in_effect(entity);
  switch (kind) {
    case Kind::records:
      // After resuming, the numbers have gaps where earlier commits did the work.
      for (size_t first = 0, last = 0; last < items.size(); ++last) {
        if (last + 1 < items.size() && items[last + 1] == items[last] + 1) continue;
        const store::Dataset& records = entity.dataset(NameStr(dataset));
        const auto compiled = quality::CompiledRules::of(rules, quality::Phase::source, records);
        stage::restage(batch, records, compiled.get(), items[std::exchange(first, last + 1)], items[last]);
      }
      // Every reject is tried again with the relations, and is counted there.
      for (const auto& step : batch.steps()) step->counts.rejected = 0;
      break;
    case Kind::relations:
      consolidate(batch, rules);
      break;
    case Kind::golden:
      batch.work.ids_to_publish.assign(items.begin(), items.end());
      Publishing(batch, rules).publish(nullptr, false);
      batch.changes.write(batch);
      break;
  }
  ReapplyJournal(entity).add(name(), items, batch);
}

}  // namespace er::run
