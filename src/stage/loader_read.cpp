// The loader's first part: finding the rows that need a look.
#include "stage/loader.h"

#include "stage/row_fingerprint.h"
#include "store/stamp.h"

namespace er::stage {
namespace {

using store::RecordState;

// Fingerprints are of stored bytes, which mean the same only for the same types in the same database.
std::string cache_stamp(const store::Entity& entity, const Feed& feed, const FeedQuery& query,
                        const std::string& rules_stamp) {
  store::Stamp stamp;
  stamp.add(store::ConfigRows{feed.config})
      .add(rules_stamp)
      .add(query.columns)
      .add(concat(entity.table_oid("er_fingerprints")));
  for (const pg::Column& column : query.columns) stamp.add(concat(column.type));
  return stamp.text();
}

}  // namespace

void Loader::read() {
  const store::StepTimer timer(step_);
  batch_.progress.begin(concat("read ", feed_.source));
  if (options_.query != nullptr && feed_.is_full && !options_.only_shows) {
    cache_.emplace(batch_.entity, records_, feed_.source, feed_.dataset->name,
                   cache_stamp(batch_.entity, feed_, *options_.query, options_.stamp), !options_.rules_changed);
  }
  if (options_.query != nullptr) read_source();
  read_stored();
}

void Loader::read_source() {
  const FeedQuery& query = *options_.query;
  RowFingerprint fingerprint_of(query.columns);
  const bool skips_unchanged = cache_ && !options_.rebuild;
  const auto take = [&](TupleTableSlot* slot) {
    batch_.progress.count();
    const Hash128 fingerprint = cache_ ? fingerprint_of(slot) : Hash128();
    if (const Fingerprinted* unchanged = skips_unchanged ? cache_->find(fingerprint) : nullptr) {
      cache_->mark_present(static_cast<store::RecordNo>(unchanged->row));
      ++counts_.rows;
      ++counts_.usable;
      if (unchanged->tag == FingerprintCache::holds_bad_value) ++counts_.faulty;
      return;
    }
    const pg::RowView row = pg::deform(slot);
    const std::string_view key = intake_.key_of(row);
    if (key.empty() ? query.is_blank(row) : query.is_header(row)) return;
    ++counts_.rows;
    if (!key.empty()) ++counts_.usable;
    intake_.add_source_row(key, row, fingerprint);
  };
  const char* hint =
      feed_.config.has("mapping")
          ? "If the mapping has failed on a value, let it only rewrite the text, as regexp_replace does. "
            "The load then casts that, and lists what does not fit."
          : "";
  pg::explained(concat("reading ", feed_.description()), hint, [&] { pg::read_slots(query.sql, query.columns, take); });
  step_.counts.read = counts_.rows;
}

void Loader::read_contested_keys(bool only_unchanged) {
  const FeedQuery& query = *options_.query;
  RowFingerprint fingerprint_of(query.columns);
  pg::read_slots(query.sql, query.columns, [&](TupleTableSlot* slot) {
    const Hash128 fingerprint = fingerprint_of(slot);
    if (only_unchanged && cache_->find(fingerprint) == nullptr) return;
    const pg::RowView row = pg::deform(slot);
    const std::string_view key = intake_.key_of(row);
    if (contested_.contains(key)) intake_.add_source_row(key, row, fingerprint);
  });
  is_second_scan_ = true;
}

void Loader::add_reject(const pg::StoredRow& reject) {
  if (!reject[Problems::source_key] || !reject[Problems::given]) return;
  // A row is listed once for each of its findings.
  const std::string row = concat(reject.text(Problems::source_key), reject.text(Problems::given));
  if (std::exchange(last_reject_, row) == row) return;
  intake_.add_reject(reject.text(Problems::source_key), reject.values[Problems::given]);
}

void Loader::read_stored() {
  const std::string& dataset = feed_.dataset->name;
  const Datum source = pg::make_text(feed_.source);
  const auto recheck_record = [&](const pg::StoredRow& record) { recheck(record); };
  if (batch_.table("er_rejects").filled_in != 0)
    rejects_.emplace(batch_, Problems::Kind::rejects, feed_.source, dataset);
  if (options_.rules_changed || options_.rebuild) records_.find(store::Records::by_key, {source}, recheck_record);
  if (!options_.validates) return;

  // Where absence means something, a rejected row that still matters is in the load.
  if (rejects_ && has_all_rejects()) {
    rejects_->for_each([&](const pg::StoredRow& reject) {
      if (retries_) add_reject(reject);
      if (options_.rules_changed || !reject[Problems::source_key]) return;
      const pg::StoredRow* record = records_.keyed(source, reject.values[Problems::source_key]);
      if (record != nullptr && (options_.retries || !layout_.is_active(*record))) recheck(*record);
    });
  }
  Problems(batch_, Problems::Kind::violations, feed_.source, dataset)
      .for_each_that_may_mend([&](const pg::StoredRow& row) {
        records_.find(store::Records::by_key, {source, row[Problems::source_key]}, recheck_record);
      });
}

void Loader::recheck(pg::RowView record) {
  const RecordState state = layout_.state_of(record);
  if (state == RecordState::deleted || (state == RecordState::withheld && !options_.validates)) return;
  if (rechecked_.has(layout_.number_of(record))) return;
  rechecked_.add(layout_.number_of(record));
  intake_.add_record(record, Origin::record);
  // If the record fails now, it must not take the place of a newer row that waits in the rejects.
  if (rejects_ && !has_all_rejects() && options_.validates) {
    rejects_->for_each_under(record.values[layout_.key], [&](const pg::StoredRow& reject) { add_reject(reject); });
  }
}

void Loader::offer_again(pg::RowView record) { intake_.add_record(record, Origin::reject); }

}  // namespace er::stage
