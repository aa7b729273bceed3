#include "stage/feed_rows.h"

namespace er::stage {

FeedRows::FeedRows(store::Records& records, const Feed& feed, const FeedQuery* query,
                   std::unique_ptr<store::RowRules> rules, std::unique_ptr<FingerprintCache> fingerprints)
    : records(records),
      feed(feed),
      query(query),
      cache(std::move(fingerprints)),
      infers_deletes(query != nullptr && feed.is_full && feed.delete_mode != Feed::DeleteMode::ignore),
      rules_(std::move(rules)),
      intake_(records.view, feed, query, rules_.get()),
      source_counts_(query != nullptr ? scan_source(records.view, feed, *query, cache.get(), intake_) : LoadCounts()),
      rechecks_(records, feed, intake_, infers_deletes),
      chooser_(records, feed, intake_) {}

bool FeedRows::has_unchanged_row(const Choice& choice) const {
  return cache != nullptr && choice.stored != nullptr && cache->is_present(records.layout().number_of(*choice.stored));
}

// A key is contested if it came both in an unchanged row, which the scan passed over, and in another row. Its choice
// waits until a second scan has fetched the unchanged one.
void FeedRows::for_each_choice(ChoiceVisitor visit) {
  const auto hand_on = [&](Choice& choice, ArrivalStream rejected_rows) {
    // A record that the source no longer has is about to be deleted.
    if (infers_deletes && !choice.is_in_source && !has_unchanged_row(choice)) choice.record = nullptr;
    visit(choice, rejected_rows);
  };
  std::optional<RowMarks> contested;
  chooser_.for_each_choice([&](Choice& choice, ArrivalStream rejected_rows) {
    if (has_contested_rows_ || !choice.is_in_source || !has_unchanged_row(choice))
      return hand_on(choice, rejected_rows);
    (contested ? *contested : contested.emplace()).add(records.layout().number_of(*choice.stored));
  });
  if (!contested) return;
  scan_unchanged_rows(*query, *cache, *contested, intake_);
  has_contested_rows_ = true;
  chooser_.for_each_choice([&](Choice& choice, ArrivalStream rejected_rows) {
    if (choice.stored != nullptr && contested->has(records.layout().number_of(*choice.stored)))
      hand_on(choice, rejected_rows);
  });
}

void FeedRows::preview(VersionsVisitor visit) {
  const store::RecordLayout& layout = records.layout();
  RowMarks in_source;
  for_each_choice([&](const Choice& choice, ArrivalStream) {
    if (choice.stored != nullptr && choice.is_in_source) in_source.add(layout.number_of(*choice.stored));
    if (choice.row != nullptr || choice.record != nullptr) visit(choice.versions());
  });
  if (!infers_deletes) return;
  const auto visit_if_absent = [&](const pg::StoredRow& record) {
    if (!in_source.has(layout.number_of(record))) visit({.identity = record, .stored = &record, .deletes = true});
  };
  if (cache == nullptr) return records.find(tables.records.by_key, {pg::make_text(feed.source)}, visit_if_absent);
  for (const store::RecordNo number : cache->absent()) {
    if (!in_source.has(number)) records.find(tables.records.by_number, {Int32GetDatum(number)}, visit_if_absent);
  }
}

void FeedRows::show(VersionsVisitor check_relations, ArrivalVisitor visit) {
  const auto visit_if_new = [&](const Arrival& row) {
    if (row.origin == Origin::source) visit(row);
  };
  for_each_keyless(visit);
  for_each_choice([&](const Choice& choice, ArrivalStream rejected_rows) {
    check_relations(choice.versions());
    choice.is_accepted() ? visit_if_new(*choice.row) : rejected_rows(visit_if_new);
  });
}

}  // namespace er::stage
