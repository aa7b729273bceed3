#include "stage/source_scan.h"

#include "catalog/stamp.h"
#include "stage/row_fingerprint.h"

namespace er::stage {
namespace {

// Fingerprints are of stored bytes, which mean the same only for the same types in the same database.
std::string cache_stamp(const catalog::Entity& entity, const Feed& feed, const FeedQuery& query,
                        const std::string& rules_stamp) {
  catalog::Stamp stamp;
  stamp.add(feed.content).add(rules_stamp).add(query.columns).add(concat(entity.table_oid(tables.fingerprints.name())));
  for (const pg::Column& column : query.columns) stamp.add(concat(column.type));
  return stamp.text();
}

}  // namespace

std::unique_ptr<FingerprintCache> open_fingerprints(store::Records& records, const Feed& feed, const FeedQuery& query,
                                                    const std::string& rules_stamp, bool is_trusted) {
  return std::make_unique<FingerprintCache>(records, feed.source,
                                            cache_stamp(records.view.entity, feed, query, rules_stamp), is_trusted);
}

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

}  // namespace er::stage
