#include "run/reapply/journal.h"

#include <array>
#include <map>
#include <tuple>

#include "base/vectors.h"
#include "store/bookkeeping.h"
#include "store/records.h"

namespace er::run {
namespace {

enum Column : size_t {
  part_name,
  first_item,
  last_item,
  step_name,
  source,
  dataset,
  counts,
  changed,
  to_match,
  to_publish
};

using StepName = std::tuple<std::string, std::string, std::string>;
using Steps = std::map<StepName, store::Step>;
using Microseconds = std::chrono::microseconds;

void add_to(Steps& steps, const store::Step& step) {
  store::Step& sum = steps[{step.name, step.source, step.dataset}];
  sum.counts += step.counts;
  sum.elapsed += step.elapsed;
}

std::vector<GlobalId> ids_of_changed_records(store::Batch& batch) {
  std::vector<store::RecordNo> numbers = batch.work.to_match;
  numbers.insert(numbers.end(), batch.work.to_publish.begin(), batch.work.to_publish.end());
  std::vector<GlobalId> ids;
  if (numbers.empty()) return ids;
  sort_and_drop_repeats(numbers);
  store::Records records(batch, batch.entity.main_dataset());
  store::Xref xref(batch);
  for (const store::RecordNo number : numbers) {
    const pg::StoredRow* record = records.numbered(number);
    if (record == nullptr) continue;
    const store::RecordLayout& layout = records.layout();
    const pg::StoredRow* member = xref.first(store::Xref::by_key, {(*record)[layout.source], (*record)[layout.key]});
    if (member != nullptr && (*member)[store::Xref::id]) ids.push_back(member->integer(store::Xref::id));
  }
  return ids;
}

}  // namespace

ReapplyJournal::ReapplyJournal(const store::Entity& entity)
    : table_(entity.open("er_reapply_parts", {{"part", TEXTOID},
                                              {"first_item", INT8OID},
                                              {"last_item", INT8OID},
                                              {"step", TEXTOID},
                                              {"source_name", TEXTOID},
                                              {"dataset", TEXTOID},
                                              {"counts", INT8ARRAYOID},
                                              {"changed", BOOLOID},
                                              {"to_match", INT8ARRAYOID},
                                              {"to_publish", INT8ARRAYOID}})) {}

void ReapplyJournal::add(const std::string& part, std::span<const int64_t> items, store::Batch& batch) {
  const auto writer = pg::TableWriter::open(*table_);
  pg::Row row = table_->new_row();
  row.set(part_name, pg::make_text(part));
  row.set(first_item, Int64GetDatum(items.front()));
  row.set(last_item, Int64GetDatum(items.back()));
  row.set(changed, BoolGetDatum(batch.changed_data));
  row.set(to_match, pg::make_array(std::vector<int64_t>(batch.work.to_match.begin(), batch.work.to_match.end())));
  row.set(to_publish, pg::make_array(ids_of_changed_records(batch)));
  writer->insert(row);

  Steps steps;
  for (const auto& step : batch.steps()) add_to(steps, *step);
  for (const auto& [name, step] : steps) {
    row.clear();
    row.set(step_name, pg::make_text(std::get<0>(name)));
    row.set(source, pg::make_text(std::get<1>(name)));
    row.set(dataset, pg::make_text(std::get<2>(name)));
    const store::Counts& sum = step.counts;
    row.set(counts,
            pg::make_array(std::array<int64_t, 6>{sum.read, sum.inserted, sum.updated, sum.deleted, sum.rejected,
                                                  std::chrono::duration_cast<Microseconds>(step.elapsed).count()}));
    writer->insert(row);
  }
  writer->flush();
}

void ReapplyJournal::drop_done(const std::string& part, std::vector<int64_t>& items) const {
  std::vector<std::pair<int64_t, int64_t>> done;
  table_->scan([&](const pg::StoredRow& row) {
    if (row.text(part_name) == part) done.emplace_back(row.integer(first_item), row.integer(last_item));
  });
  std::ranges::sort(done);
  auto range = done.begin();
  std::erase_if(items, [&](int64_t item) {
    while (range != done.end() && range->second < item) ++range;
    return range != done.end() && range->first <= item;
  });
}

std::vector<GlobalId> ReapplyJournal::ids_to_publish() const {
  std::vector<GlobalId> ids;
  table_->scan([&](const pg::StoredRow& row) {
    if (row[to_publish]) std::ranges::copy(pg::integers_of(row.values[to_publish]), std::back_inserter(ids));
  });
  return ids;
}

void ReapplyJournal::sum_up(store::Batch& batch) const {
  Steps steps;
  table_->scan([&](const pg::StoredRow& row) {
    batch.changed_data = batch.changed_data || row.flag(changed);
    if (row[to_match])
      std::ranges::copy(pg::integers_of(row.values[to_match]), std::back_inserter(batch.work.to_match));
    if (!row[counts]) return;
    const std::vector<int64_t> sum = pg::integers_of(row.values[counts]);
    add_to(steps, {.name = std::string(row.text(step_name)),
                   .source = std::string(row.text(source)),
                   .dataset = std::string(row.text(dataset)),
                   .counts = {sum.at(0), sum.at(1), sum.at(2), sum.at(3), sum.at(4)},
                   .skipped = {},
                   .elapsed = Microseconds(sum.at(5))});
  });
  for (const char* wanted : {"stage", "consolidate", "survive"}) {
    for (const auto& [name, sum] : steps) {
      if (std::get<0>(name) != wanted) continue;
      store::Step& step = batch.add_step(wanted, std::get<1>(name), std::get<2>(name));
      step.counts = sum.counts;
      step.elapsed = sum.elapsed;
    }
  }
}

}  // namespace er::run
