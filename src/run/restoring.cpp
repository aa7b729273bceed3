#include "run/restoring.h"

#include <map>
#include <set>

#include "base/vectors.h"
#include "match/key_index.h"
#include "run/steps.h"
#include "stage/fingerprint_cache.h"
#include "store/restore.h"

namespace er::run {
namespace {

// The next full load must not take a restored record's row for unchanged.
store::Counts restore_records(store::Batch& batch, const store::Dataset& dataset, int64_t to_batch) {
  store::Records records(batch, dataset);
  const store::RecordLayout& layout = records.layout();
  const int64_t filled_in = batch.table(dataset.table("er_records")).filled_in;
  std::map<std::string, std::vector<store::RecordNo>, std::less<>> restored;
  const store::Counts counts = store::restore(batch, records, filled_in, to_batch, [&](pg::RowView record) {
    std::vector<store::RecordNo>& numbers = restored[std::string(layout.source_of(record))];
    if (filled_in <= to_batch) numbers.push_back(layout.number_of(record));
  });
  for (auto& [source, numbers] : restored) {
    stage::FingerprintLog log(batch.entity, source, dataset.name);
    if (filled_in > to_batch) log.restart();
    if (log.stamp().empty()) continue;
    sort_and_drop_repeats(numbers);
    for (const store::RecordNo number : numbers) {
      const pg::StoredRow* record = records.numbered(number);
      const bool is_in_source = record != nullptr && layout.state_of(*record) != store::RecordState::deleted;
      is_in_source ? log.append_unknown(number) : log.append_gone(number);
    }
    log.flush();
  }
  return counts;
}

void restore_tables(store::Batch& batch, int64_t to_batch) {
  std::set<std::string> done;
  for (const store::Dataset& dataset : batch.entity.datasets()) {
    store::Step& step = batch.add_step("stage", {}, dataset.name);
    const store::StepTimer timer(step);
    step.counts = restore_records(batch, dataset, to_batch);
    done.insert(dataset.table("er_records"));
  }
  store::Step& step = batch.add_step("survive");
  const store::StepTimer timer(step);
  for (const auto& [name, entry] : batch.tables()) {
    if (done.contains(name) || entry.filled_in == 0) continue;
    store::VersionedTable table(batch, name);
    const store::Counts counts = store::restore(batch, table, entry.filled_in, to_batch, [](pg::RowView) {});
    if (name == "golden") step.counts = counts;
  }
  match::KeyIndex::roll_back(batch, to_batch);
}

// History lacks the golden rows that held an erased person's values, so those are made again from what remains.
void mend_erasures(store::Batch& batch, int64_t to_batch) {
  std::vector<GlobalId> ids;
  bool has_erasures = false;
  batch.entity.open("er_erasures", {{"batch_id", INT8OID}, {"global_ids", INT8ARRAYOID}})
      ->scan([&](const pg::StoredRow& erasure) {
        if (erasure.integer(0) <= to_batch || !erasure[1]) return;
        has_erasures = true;
        std::ranges::copy(pg::integers_of(erasure.values[1]), std::back_inserter(ids));
      });
  if (!has_erasures) return;
  Steps steps(batch);
  batch.work.ids_to_publish.insert(batch.work.ids_to_publish.end(), ids.begin(), ids.end());
  steps.publish_waiting();
  steps.forget_merge();
  steps.finish();
}

}  // namespace

void restore_entity(store::Batch& batch, int64_t to_batch) {
  restore_tables(batch, to_batch);
  mend_erasures(batch, to_batch);
}

}  // namespace er::run
