#include "run/reapply/journal.h"

#include <array>
#include <map>

#include "base/vectors.h"
#include "store/records.h"

namespace er::run {
namespace {

using catalog::tables;

const auto& format = tables.reapply_parts;

using Steps = std::map<std::array<std::string, 3>, LoggedStep>;  // by name, source and dataset
using Microseconds = std::chrono::microseconds;

constexpr size_t count_size = 6;

std::vector<int64_t> numbers_in(pg::RowView row, size_t column) {
  return row[column] ? pg::integers_of(row.values[column]) : std::vector<int64_t>();
}

void add_to(Steps& steps, const LoggedStep& step) {
  LoggedStep& sum =
      steps.try_emplace({step.name, step.source, step.dataset}, LoggedStep{step.name, step.source, step.dataset})
          .first->second;
  sum.counts += step.counts;
  sum.elapsed += step.elapsed;
}

std::vector<GlobalId> ids_of(const store::View& view, const store::ChangedRecords& changed) {
  std::vector<store::RecordNo> numbers = changed.to_match;
  append(numbers, changed.to_publish);
  std::vector<GlobalId> ids;
  if (numbers.empty()) return ids;
  sort_and_drop_repeats(numbers);
  store::Records records(view, view.config.main_dataset());
  store::TableView xref(view, tables.xref);
  for (const store::RecordNo number : numbers) {
    const pg::StoredRow* record = records.numbered(number);
    if (record == nullptr) continue;
    const store::RecordLayout& layout = records.layout();
    const pg::StoredRow* member = xref.first(tables.xref.by_key, {(*record)[layout.source], (*record)[layout.key]});
    if (member != nullptr && (*member)[tables.xref.global_id]) ids.push_back(member->integer(tables.xref.global_id));
  }
  return ids;
}

}  // namespace

ReapplyJournal::ReapplyJournal(const catalog::Entity& entity) : table_(entity.open(format)) {}

void ReapplyJournal::add(const std::string& pass, std::span<const int64_t> items, const Batch& batch,
                         const store::ChangedRecords& changed) {
  const auto writer = pg::TableWriter::open(*table_);
  pg::Row row = table_->new_row();
  row.set(format.part, pg::make_text(pass));
  row.set(format.first_item, Int64GetDatum(items.front()));
  row.set(format.last_item, Int64GetDatum(items.back()));
  row.set(format.changed, BoolGetDatum(batch.writer.has_changed_data));
  row.set(format.to_match, pg::make_array(std::vector<int64_t>(changed.to_match.begin(), changed.to_match.end())));
  row.set(format.to_publish, pg::make_array(ids_of(batch.view, changed)));
  writer->insert(row);

  Steps steps;
  for (const LoggedStep& step : batch.steps) add_to(steps, step);
  for (const auto& [name, step] : steps) {
    row.clear();
    row.set(format.step, pg::make_text(step.name));
    row.set(format.source_name, pg::make_text(step.source));
    row.set(format.dataset, pg::make_text(step.dataset));
    const store::Counts& sum = step.counts;
    row.set(format.step_counts, pg::make_array(std::array<int64_t, count_size>{
                                    sum.read, sum.inserted, sum.updated, sum.deleted, sum.rejected,
                                    std::chrono::duration_cast<Microseconds>(step.elapsed).count()}));
    writer->insert(row);
  }
  writer->flush();
}

void ReapplyJournal::drop_done(const std::string& pass, std::vector<int64_t>& items) const {
  std::vector<std::pair<int64_t, int64_t>> done;
  table_->scan([&](const pg::StoredRow& row) {
    if (row.text(format.part) == pass) done.emplace_back(row.integer(format.first_item), row.integer(format.last_item));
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
  table_->scan([&](const pg::StoredRow& row) { append(ids, numbers_in(row, format.to_publish)); });
  return ids;
}

std::vector<store::RecordNo> ReapplyJournal::sum_up(Batch& batch) const {
  const store::RecordNo last_record = batch.view.state_of(tables.records).last_record_no;
  std::vector<store::RecordNo> records;
  Steps steps;
  table_->scan([&](const pg::StoredRow& row) {
    batch.writer.has_changed_data = batch.writer.has_changed_data || row.flag(format.changed);
    for (const int64_t record : numbers_in(row, format.to_match)) {
      if (record < 1 || record > last_record)
        throw catalog::damage("er_reapply_parts names a record that does not exist");
      records.push_back(static_cast<store::RecordNo>(record));
    }
    if (!row[format.step_counts]) return;
    const std::vector<int64_t> sum = numbers_in(row, format.step_counts);
    if (sum.size() != count_size) throw catalog::damage("er_reapply_parts has the wrong number of counts for a step");
    add_to(steps, {.name = std::string(row.text(format.step)),
                   .source = std::string(row.text(format.source_name)),
                   .dataset = std::string(row.text(format.dataset)),
                   .counts = {sum[0], sum[1], sum[2], sum[3], sum[4]},
                   .elapsed = Microseconds(sum[5])});
  });
  for (const char* wanted : {"stage", "consolidate", "survive"}) {
    for (const auto& [name, sum] : steps) {
      if (sum.name == wanted) batch.steps.push_back(sum);
    }
  }
  return records;
}

}  // namespace er::run
