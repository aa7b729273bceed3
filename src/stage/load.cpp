#include "stage/load.h"

#include "pg/names.h"

namespace er::stage {
namespace {

// Counts what goes wrong in a load, for its guard.
class FaultCounter {
 public:
  explicit FaultCounter(const FeedRows& rows) : counts(rows.source_counts()), rows_(rows) {}

  void count_row(const Arrival& row) {
    if (row.origin != Origin::source || !(row.has_bad_value || row.is_rejected())) return;
    count(counts.faulty, row);
    if (!row.is_rejected()) ++bad_value_count;
  }

  // Counts an active record that fails today's rules, though no new row has come for it.
  void count_record(const Choice& choice) {
    const store::RecordLayout& layout = rows_.records.layout();
    const Arrival* record = choice.record;
    if (choice.is_in_source || choice.is_accepted() || record == nullptr || !record->is_rejected() ||
        choice.stored == nullptr || !layout.is_active(*choice.stored)) {
      return;
    }
    if (rows_.cache == nullptr || !rows_.cache->is_present(layout.number_of(*choice.stored))) {
      count(counts.withheld, *record);
    } else if (!record->has_bad_value) {  // its row is in the load, unchanged; one with a bad value has been counted
      count(counts.faulty, *record);
    }
  }

  LoadCounts counts;
  int64_t bad_value_count = 0;

 private:
  void count(int64_t& counter, const Arrival& row) {
    ++counter;
    if (!counts.first_fault.empty()) return;
    counts.first_fault =
        concat(row.key.empty() ? "" : concat("key ", quoted_name(row.key), ": "), row.findings.front().message);
  }

  const FeedRows& rows_;
};

// A delta's row without a sequence value keeps the record's, or older rows would be let in after it.
void inherit_sequence(const Choice& choice, size_t sequence) {
  for (Arrival* row : {choice.is_accepted() ? choice.row : nullptr, choice.record}) {
    if (row != nullptr && !row->values[sequence]) row->values.set(sequence, (*choice.stored)[sequence]);
  }
}

void update_fingerprint(FingerprintCache& cache, const Choice& choice, store::RecordNo number) {
  using enum FingerprintCache::Tag;
  const Arrival* row = choice.row;
  if (choice.is_in_source && choice.stored != nullptr) cache.mark_present(number);
  if (choice.is_accepted() && row->origin == Origin::source) {
    cache.mark_present(number);
    cache.remember(number, row->fingerprint,
                   row->is_delete       ? marks_delete
                   : row->has_bad_value ? holds_bad_value
                                        : plain);
  } else if (row != nullptr || choice.stored == nullptr || (choice.record != nullptr && choice.record->is_rejected())) {
    cache.distrust(number);
  }
}

int64_t delete_absent(FeedRows& rows, FeedEdits& edits) {
  int64_t count = 0;
  for (const store::RecordNo number : rows.cache->take_absent()) {
    rows.records.find(tables.records.by_number, {Int32GetDatum(number)},
                      [&](const pg::StoredRow& record) { count += edits.mark_deleted(record) ? 1 : 0; });
  }
  edits.drop_unanswered_rejects();
  return count;
}

// The edits of the records are not finished yet, so they still read as before the load.
void check_guard(const FeedRows& rows, const LoadCounts& counts) {
  const Feed& feed = rows.feed;
  std::optional<int64_t> record_count;
  if (rows.cache != nullptr && counts.usable > 0) record_count = rows.cache->record_count();
  const auto count_records = [&] {
    if (record_count) return *record_count;
    int64_t count = 0;
    rows.records.for_each_of(
        feed.source, [&](const pg::StoredRow& record) { count += rows.records.layout().is_active(record) ? 1 : 0; });
    return *(record_count = count);
  };
  LoadGuard{.subject = feed.description(),
            .how_to_skip = concat("skip_guard => ", pg::literal(pg::identifier(feed.source))),
            .is_full = feed.is_full && rows.query != nullptr,
            .max_deleted = feed.max_deleted,
            .max_rejected = feed.max_rejected,
            .attributes = pg::names_of(feed.dataset->attributes)}
      .check(counts, count_records);
}

}  // namespace

Loaded load(FeedRows& rows, store::Edits& records, store::Output& output, VersionsVisitor check_dependencies,
            bool is_guarded) {
  const Feed& feed = rows.feed;
  rows.records.view.progress.begin(concat("stage ", feed.source));
  if (rows.cache != nullptr) rows.cache->start_update(output);
  FeedEdits edits(records, output, feed.source);
  FaultCounter faults(rows);
  store::Counts checked;
  int64_t keyless_count = 0;
  const auto earlier_rule_time = rows.converter().rule_time();
  const auto counted = [&](ArrivalVisitor list) {
    return [&faults, list](const Arrival& row) {
      faults.count_row(row);
      list(row);
    };
  };

  if (rows.query != nullptr) {
    const int64_t faulty_before = faults.counts.faulty;
    const auto keyless = [&](ArrivalVisitor list) { rows.for_each_keyless(counted(list)); };
    feed.is_full ? edits.rejects().put({}, keyless, rows.converter())
                 : edits.rejects().add_keyless(keyless, rows.converter());
    keyless_count = faults.counts.faulty - faulty_before;
  }
  rows.for_each_choice([&](const Choice& choice, ArrivalStream rejected_rows) {
    const store::Versions versions = choice.versions();
    check_dependencies(versions);
    if (const store::CheckedRow* row = versions.incoming != nullptr ? versions.incoming : versions.rechecked)
      checked += {.read = 1, .rejected = row->is_rejected() ? 1 : 0};
    if (!feed.is_full && choice.stored != nullptr) inherit_sequence(choice, rows.records.layout().sequence);
    if (choice.is_accepted()) faults.count_row(*choice.row);
    const store::RecordNo number = edits.write(
        choice, [&](ArrivalVisitor list) { rejected_rows(counted(list)); }, rows.converter());
    faults.count_record(choice);
    if (rows.cache != nullptr && number != 0) update_fingerprint(*rows.cache, choice, number);
  });
  if (rows.infers_deletes) faults.counts.absent = delete_absent(rows, edits);

  faults.counts.blanked = edits.blanked();
  if (is_guarded) check_guard(rows, faults.counts);
  FeedChanges changes = edits.finish();
  changes.counts.rejected += keyless_count;
  if (rows.cache != nullptr) rows.cache->finish_update();
  return {std::move(changes), faults.bad_value_count, checked, rows.converter().rule_time() - earlier_rule_time};
}

FeedChanges retire_feed(const store::View& view, store::Output& output, const std::string& source,
                        const catalog::Dataset& dataset) {
  FingerprintLog(view, source, dataset.name).restart(output);
  store::Records records(view, dataset);
  store::Edits record_edits(records, output);
  FeedEdits edits(record_edits, output, source);
  records.for_each_of(source, [&](const pg::StoredRow& record) { edits.mark_deleted(record); });
  edits.rejects().clear_all();
  record_edits.finish();
  return edits.finish();
}

}  // namespace er::stage
