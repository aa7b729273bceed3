#include "stage/restager.h"

#include <map>

#include "stage/record_writer.h"

namespace er::stage {
namespace {

// Takes one feed's share of a block of records.
class Restager {
 public:
  Restager(store::Batch& batch, store::Records& records, const Feed& feed, store::RowRules* rules)
      : batch_(batch),
        records_(records),
        layout_(records.layout()),
        feed_(feed),
        step_(batch.add_step("stage", feed.source, feed.dataset->name)),
        intake_(batch, feed, nullptr, rules) {}

  // Returns the size of the copy that it keeps.
  size_t add(const pg::StoredRow& record);
  void write();

 private:
  bool stays_the_same(const Arrival& arrival, pg::RowView stored) const;

  store::Batch& batch_;
  store::Records& records_;
  const store::RecordLayout& layout_;
  const Feed& feed_;
  store::Step& step_;
  Intake intake_;
  pg::Arena memory_;
  std::vector<pg::StoredRow> stored_;
  std::string packed_;
};

size_t Restager::add(const pg::StoredRow& record) {
  if (layout_.state_of(record) != store::RecordState::deleted) ++step_.counts.read;
  if (!layout_.is_active(record)) return 0;
  intake_.add_record(record, Origin::record);
  packed_.clear();
  pg::pack(records_.stored_columns(), record, packed_);
  stored_.push_back({pg::unpack_copy(records_.stored_columns(), packed_, memory_.context()), record.place});
  return packed_.size();
}

bool Restager::stays_the_same(const Arrival& arrival, pg::RowView stored) const {
  for (size_t i = 0; i < records_.columns().size(); ++i) {
    if (i != layout_.number && i != layout_.state &&
        !pg::identical(records_.columns()[i], arrival.values[i], stored[i]))
      return false;
  }
  return true;
}

void Restager::write() {
  const store::StepTimer timer(step_);
  const store::Dataset& dataset = *feed_.dataset;
  std::optional<Problems> violations(std::in_place, batch_, Problems::Kind::violations, feed_.source, dataset.name);
  RecordWriter writer(batch_, records_, feed_.source, dataset, step_);
  std::ranges::sort(stored_, {}, [&](const pg::StoredRow& record) { return layout_.key_of(record); });
  auto stored = stored_.begin();
  // Few keys have a violation, so the index is asked only for the next key that has one.
  std::optional<std::string> next_listed = "";
  intake_.for_each_keyed([&](const SharedArrival& arrival) {
    const pg::StoredRow& record = *stored++;
    const Datum key = record.values[layout_.key];
    bool has_violation = false;
    bool hangs_on_another = false;
    if (next_listed && *next_listed < layout_.key_of(record)) {
      const pg::StoredRow* violation = violations->first_from(key);
      next_listed =
          violation == nullptr ? std::nullopt : std::optional<std::string>(violation->text(Problems::source_key));
    }
    if (next_listed == layout_.key_of(record)) {
      violations->for_each_under(key, [&](const pg::StoredRow& violation) {
        has_violation = true;
        hangs_on_another = hangs_on_another || violation.flag(Problems::may_mend);
      });
    }
    if (!has_violation && arrival->findings.empty() && stays_the_same(*arrival, record)) return;
    if (hangs_on_another || writer.rejects().has(key)) return;
    writer.write(
        {.identity = record, .stored = &record, .record = arrival.get()}, [](ArrivalVisitor) {}, intake_.converter());
  });
  violations.reset();  // the first sync builds the table's indexes, for which it must not be open
  writer.sync();
}

}  // namespace

void restage(store::Batch& batch, const store::Dataset& dataset, store::RowRules* rules, int64_t first, int64_t last) {
  std::vector<Feed> feeds = Feed::all_of(batch.entity);
  std::erase_if(feeds, [&](const Feed& feed) { return feed.dataset != &dataset; });
  store::Records records(batch, dataset);
  const store::RecordLayout& layout = records.layout();
  const auto is_wanted = [&](const pg::StoredRow* record) {
    return record != nullptr && layout.number_of(*record) <= last;
  };
  pg::Arena memory;
  for (const pg::StoredRow* record = records.first_from(store::Records::by_number, {Int32GetDatum(first)});
       is_wanted(record); memory.reset()) {
    const pg::AllocateIn scope(memory);
    std::map<std::string_view, Restager> restagers;
    for (size_t rows = 0, bytes = 0; is_wanted(record) && !is_block_full(batch.workspace, rows++, bytes);
         record = records.next(store::Records::by_number)) {
      const auto feed = std::ranges::find(feeds, layout.source_of(*record), &Feed::source);
      if (feed == feeds.end()) continue;  // its source was dropped
      bytes += restagers.try_emplace(feed->source, batch, records, *feed, rules).first->second.add(*record);
    }
    for (auto& [source, restager] : restagers) restager.write();
  }
  records.sync();
}

}  // namespace er::stage
