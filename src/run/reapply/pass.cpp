#include "run/reapply/pass.h"

#include "base/vectors.h"
#include "quality/compiled_rules.h"
#include "run/publishing.h"
#include "run/reapply/journal.h"
#include "run/staging/staging.h"
#include "stage/restager.h"

namespace er::run {
namespace {

store::ChangedRecords check_records(Batch& batch, const quality::Rules& rules, const catalog::Dataset& dataset,
                                    std::span<const int64_t> numbers) {
  const auto compiled = quality::CompiledRules::of(rules, quality::Phase::source, dataset);
  store::Records records(batch.view, dataset);
  store::ChangedRecords changed;
  // After resuming, the numbers have gaps where earlier commits did the work.
  for (size_t first = 0, last = 0; last < numbers.size(); ++last) {
    if (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) continue;
    const auto start = std::chrono::steady_clock::now();
    auto by_source = stage::restage(records, batch.writer, compiled.get(), numbers[first], numbers[last]);
    // The sources' records are mixed, so they share the time by their numbers.
    const auto time_per_record = (std::chrono::steady_clock::now() - start) / (last + 1 - first);
    for (auto& [source, changes] : by_source) {
      LoggedStep& step = batch.add_step("stage", source, dataset.name);
      step.counts = changes.counts;
      step.counts.rejected = 0;  // the next pass tries every reject again, and counts it
      step.elapsed = time_per_record * changes.counts.read;
      changed += std::move(changes.records);
    }
    first = last + 1;
  }
  return changed;
}

store::ChangedRecords follow_references(Batch& batch, const quality::Rules& rules) {
  store::Applied applied(batch.view);
  store::ChangedRecords changed = consolidate_stored_rows(batch, applied, rules);
  append(changed.to_publish, Publishing(batch.view, rules).follow_references(applied, batch.writer, false));
  return changed;
}

void publish_clusters(Batch& batch, const quality::Rules& rules, std::span<const GlobalId> ids) {
  log_publishing(batch, [&] {
    return Publishing(batch.view, rules).publish(batch.writer, nullptr, {ids.begin(), ids.end()}, {}, false);
  });
  batch.writer.changes.write(batch.view);
}

}  // namespace

std::string ReapplyPass::name() const {
  if (task != Task::check_records) return task == Task::follow_references ? "references" : "golden";
  return concat("records", NameStr(dataset)[0] == '\0' ? "" : "_", NameStr(dataset));
}

void ReapplyPass::carry_out(catalog::Entity& entity, std::span<const int64_t> items) const {
  Batch batch(entity, batch_id, as_of);
  batch.view.progress.mute();
  const quality::Rules rules = quality::Rules::in_effect(batch.view.config);
  store::ChangedRecords changed;
  switch (task) {
    case Task::check_records:
      changed = check_records(batch, rules, batch.view.config.dataset(NameStr(dataset)), items);
      break;
    case Task::follow_references:
      changed = follow_references(batch, rules);
      break;
    case Task::publish_clusters:
      publish_clusters(batch, rules, items);
      break;
  }
  ReapplyJournal(entity).add(name(), items, batch, changed);
}

}  // namespace er::run
