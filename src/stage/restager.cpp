#include "stage/restager.h"

namespace er::stage {
namespace {

// Takes one feed's share of a block of records.
class Restager {
 public:
  Restager(store::Records& records, const Feed& feed, store::RowRules* rules)
      : records_(records), layout_(records.layout()), feed_(feed), intake_(records.view, feed, nullptr, rules) {}

  // Returns the size of the copy that it keeps.
  size_t add(const pg::StoredRow& record);
  void write(store::Edits& records, store::Output& output, FeedChanges& total);

 private:
  bool stays_the_same(const Arrival& arrival, pg::RowView stored) const;

  store::Records& records_;
  const store::RecordLayout& layout_;
  const Feed& feed_;
  int64_t read_count_ = 0;
  Intake intake_;
  pg::Arena memory_;
  std::vector<pg::StoredRow> stored_;
  std::string packed_;
};

size_t Restager::add(const pg::StoredRow& record) {
  if (!layout_.is_deleted(record)) ++read_count_;
  if (!layout_.is_active(record)) return 0;
  intake_.add_record(record, Origin::record);
  pg::packed_in(packed_, records_.stored_columns(), record);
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

void Restager::write(store::Edits& records, store::Output& output, FeedChanges& total) {
  FeedEdits edits(records, output, feed_.source);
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
      const pg::StoredRow* violation = edits.violations().first_from(key);
      next_listed = violation == nullptr ? std::nullopt
                                         : std::optional<std::string>(violation->text(tables.violations.source_key));
    }
    if (next_listed == layout_.key_of(record)) {
      edits.violations().for_each_under(key, [&](const pg::StoredRow& violation) {
        has_violation = true;
        hangs_on_another = hangs_on_another || violation.flag(tables.violations.may_mend);
      });
    }
    if (!has_violation && arrival->findings.empty() && stays_the_same(*arrival, record)) return;
    if (hangs_on_another || edits.rejects().has(key)) return;
    edits.write(
        {.identity = record, .stored = &record, .record = arrival.get()}, [](ArrivalVisitor) {}, intake_.converter());
  });
  FeedChanges changes = edits.finish();
  changes.counts.read = read_count_;
  total.counts += changes.counts;
  total.records += std::move(changes.records);
}

}  // namespace

std::map<std::string, FeedChanges> restage(store::Records& records, store::Output& output, store::RowRules* rules,
                                           int64_t first, int64_t last) {
  const store::View& view = records.view;
  std::map<std::string_view, const Feed*> feeds;
  for (const Feed& feed : view.config.feeds) {
    if (feed.dataset == &records.dataset) feeds[feed.source] = &feed;
  }
  std::map<std::string, FeedChanges> changes;
  store::Edits edits(records, output);
  const store::RecordLayout& layout = records.layout();
  const auto is_wanted = [&](const pg::StoredRow* record) {
    return record != nullptr && layout.number_of(*record) <= last;
  };
  pg::Arena memory;
  for (const pg::StoredRow* record = records.first_from(tables.records.by_number, {Int32GetDatum(first)});
       is_wanted(record); memory.reset()) {
    const pg::AllocateIn scope(memory);
    std::map<std::string_view, Restager> restagers;
    for (size_t rows = 0, bytes = 0; is_wanted(record) && !is_block_full(view.workspace, rows++, bytes);
         record = records.next(tables.records.by_number)) {
      const auto feed = feeds.find(layout.source_of(*record));
      if (feed == feeds.end()) continue;  // its source was dropped
      bytes += restagers.try_emplace(feed->first, records, *feed->second, rules).first->second.add(*record);
    }
    for (auto& [source, restager] : restagers) restager.write(edits, output, changes[std::string(source)]);
  }
  edits.finish();
  return changes;
}

}  // namespace er::stage
