#include "stage/feed_rows.h"

#include "stage/row_fingerprint.h"

namespace er::stage {
namespace {

// A row that the cache knows is only marked as present there. The others go to the intake, as all do without a cache.
LoadCounts scan_source(const store::View& view, const Feed& feed, const FeedQuery& query, FingerprintCache* cache,
                       Intake& intake) {
  LoadCounts counts;
  RowFingerprint fingerprint_of(query.columns);
  const auto take = [&](TupleTableSlot* slot) {
    view.progress.count();
    const Hash128 fingerprint = cache != nullptr ? fingerprint_of(slot) : Hash128();
    if (const Fingerprinted* unchanged = cache != nullptr ? cache->find(fingerprint) : nullptr) {
      cache->mark_present(static_cast<store::RecordNo>(unchanged->row));
      ++counts.rows;
      ++counts.usable;
      if (unchanged->tag == FingerprintCache::holds_bad_value) ++counts.faulty;
      return;
    }
    const pg::RowView row = pg::deform(slot);
    const std::string_view key = intake.key_of(row);
    if (key.empty() ? query.is_blank(row) : query.is_header(row)) return;
    ++counts.rows;
    if (!key.empty()) ++counts.usable;
    intake.add_source_row(key, row, fingerprint);
  };
  const char* hint =
      !feed.mapping.empty()
          ? "If the mapping has failed on a value, let it only rewrite the text, as regexp_replace does. "
            "The load then casts that, and lists what does not fit."
          : "";
  pg::explained(concat("reading ", feed.description()), hint, [&] { pg::read_slots(query.sql, query.columns, take); });
  intake.finish_source_rows();
  return counts;
}

// Reads the source again, for the rows of these records that scan_source passed over.
void scan_unchanged_rows(const FeedQuery& query, const FingerprintCache& cache, const RowMarks& records,
                         Intake& intake) {
  RowFingerprint fingerprint_of(query.columns);
  pg::read_slots(query.sql, query.columns, [&](TupleTableSlot* slot) {
    const Hash128 fingerprint = fingerprint_of(slot);
    const Fingerprinted* unchanged = cache.find(fingerprint);
    if (unchanged == nullptr || !records.has(unchanged->row)) return;
    const pg::RowView row = pg::deform(slot);
    intake.add_source_row(intake.key_of(row), row, fingerprint);
  });
}

}  // namespace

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
  if (cache == nullptr) return records.for_each_of(feed.source, visit_if_absent);
  for (const store::RecordNo number : cache->absent()) {
    if (!in_source.has(number)) records.find(tables.records.by_number, {Int32GetDatum(number)}, visit_if_absent);
  }
}

void FeedRows::show(VersionsVisitor check_dependencies, ArrivalVisitor visit) {
  const auto visit_if_new = [&](const Arrival& row) {
    if (row.origin == Origin::source) visit(row);
  };
  for_each_keyless(visit);
  for_each_choice([&](const Choice& choice, ArrivalStream rejected_rows) {
    check_dependencies(choice.versions());
    choice.is_accepted() ? visit_if_new(*choice.row) : rejected_rows(visit_if_new);
  });
}

}  // namespace er::stage
