#include "history/restore_entity.h"

#include <map>

#include "base/vectors.h"
#include "history/restore_table.h"
#include "match/key_index.h"
#include "run/steps.h"
#include "stage/fingerprint_cache.h"

namespace er::history {
namespace {

using catalog::tables;

// The next full load must not take a restored record's row for unchanged.
store::Counts restore_records(run::Batch& batch, const catalog::Dataset& dataset, int64_t to_batch) {
  store::Records records(batch.view, dataset);
  const store::RecordLayout& layout = records.layout();
  const int64_t filled_in = records.state().filled_in;
  std::map<std::string, std::vector<store::RecordNo>, std::less<>> restored;
  const store::Counts counts = restore_table(records, batch.writer, to_batch, [&](pg::RowView record) {
    std::vector<store::RecordNo>& numbers = restored[std::string(layout.source_of(record))];
    if (filled_in <= to_batch) numbers.push_back(layout.number_of(record));
  });
  for (auto& [source, numbers] : restored) {
    stage::FingerprintLog log(batch.view, source, dataset.name);
    if (filled_in > to_batch) log.restart(batch.writer);
    if (log.stamp().empty()) continue;
    sort_and_drop_repeats(numbers);
    for (const store::RecordNo number : numbers) {
      const pg::StoredRow* record = records.numbered(number);
      const bool is_in_source = record != nullptr && layout.state_of(*record) != store::RecordState::deleted;
      is_in_source ? log.append_unknown(batch.writer, number) : log.append_gone(batch.writer, number);
    }
    log.flush(batch.writer);
  }
  return counts;
}

void restore_tables(run::Batch& batch, int64_t to_batch) {
  const std::vector<catalog::Dataset>& datasets = batch.view.config.datasets;
  for (const catalog::Dataset& dataset : datasets) {
    run::LoggedStep& step = batch.add_step("stage", {}, dataset.name);
    const run::StepTimer timer(step);
    step.counts = restore_records(batch, dataset, to_batch);
  }
  run::LoggedStep& step = batch.add_step("survive");
  const run::StepTimer timer(step);
  for (const catalog::TableFormat* format : tables.all) {
    if (!format->is_versioned() || format == &tables.records) continue;
    for (const catalog::Dataset& dataset :
         std::span(datasets).first(format->traits.per_dataset ? datasets.size() : 1)) {
      if (batch.view.state_of(*format, dataset.name).filled_in == 0) continue;
      store::TableView table(batch.view, *format, dataset);
      const store::Counts counts = restore_table(table, batch.writer, to_batch, [](pg::RowView) {});
      if (format == &tables.golden && !dataset.is_child()) step.counts = counts;
    }
  }
  match::KeyIndex::roll_back(batch.view, batch.writer, to_batch);
}

// History lacks the golden rows that held an erased person's values, so those are made again from what remains.
void mend_erasures(run::Batch& batch, int64_t to_batch) {
  std::vector<GlobalId> ids;
  bool has_erasures = false;
  batch.entity.open(tables.erasures)->scan([&](const pg::StoredRow& erasure) {
    if (erasure.integer(tables.erasures.batch_id) <= to_batch) return;
    has_erasures = true;
    append(ids, pg::integers_of(erasure.values[tables.erasures.global_ids]));
  });
  if (!has_erasures) return;
  run::Steps steps(batch);
  steps.publish_waiting(std::move(ids));
  steps.forget_merge();
  steps.finish();
}

}  // namespace

void restore_entity(run::Batch& batch, int64_t to_batch) {
  restore_tables(batch, to_batch);
  mend_erasures(batch, to_batch);
}

}  // namespace er::history
