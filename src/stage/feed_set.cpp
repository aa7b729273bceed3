#include "stage/feed_set.h"

#include "catalog/stamp.h"
#include "quality/compiled_rules.h"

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

FeedSet::FeedSet(const store::View& view, const store::Applied& applied, const quality::Rules& rules,
                 const LockedSources& sources, Purpose purpose, bool validates)
    : view_(view),
      applied_(applied),
      rules_(validates ? rules : rules.cleansers()),
      sources_(sources),
      purpose_(purpose) {
  for (const Feed& feed : view.config.feeds) stamps_.try_emplace(&feed, view, feed, rules);
  if (validates) dependencies_.emplace(view, purpose == Purpose::prepare);
}

store::Records& FeedSet::records_of(const catalog::Dataset& dataset) {
  return records_.try_emplace(&dataset, view_, dataset).first->second;
}

std::unique_ptr<FingerprintCache> FeedSet::open_cache(const Feed& feed) {
  const FeedQuery* query = sources_.query_of(feed);
  if (query == nullptr || !feed.is_full || purpose_ == Purpose::prepare) return nullptr;
  auto cache = std::make_unique<FingerprintCache>(records_of(*feed.dataset), feed.source,
                                                  cache_stamp(view_.entity, feed, *query, stamp_of(feed).text()),
                                                  !is_outdated(feed));
  if (purpose_ == Purpose::rebuild) cache->hide_fingerprints();
  return cache;
}

FeedRows& FeedSet::rows_of(const Feed& feed) {
  if (const auto found = rows_.find(&feed); found != rows_.end()) return found->second;
  view_.progress.begin(concat("read ", feed.source));
  auto rules = quality::CompiledRules::of(rules_, quality::Phase::source, *feed.dataset);
  FeedRows& rows = rows_
                       .try_emplace(&feed, records_of(*feed.dataset), feed, sources_.query_of(feed), std::move(rules),
                                    open_cache(feed))
                       .first->second;
  add_stored_rows(rows);
  return rows;
}

// Adds the stored records and rejects that need another look.
void FeedSet::add_stored_rows(FeedRows& rows) const {
  const Feed& feed = rows.feed;
  Rechecks& rechecks = rows.rechecks();
  const bool needs_all_records = purpose_ == Purpose::rebuild || (purpose_ != Purpose::reapply && is_outdated(feed));
  if (!dependencies_) {
    if (needs_all_records) rechecks.add_only_active_records();
    return;
  }
  // New rules may let a parent back in though its source is not read, and any source may bring a record that is
  // referred to. Either can mend a rejected row.
  const auto may_return_parents = [&](const Feed& other) {
    return other.source == feed.source && !other.dataset->is_child() && is_outdated(other);
  };
  const bool others_may_mend =
      purpose_ == Purpose::reapply || dependencies_->needs_own_preview() ||
      (feed.dataset->is_child() && std::ranges::any_of(view_.config.feeds, may_return_parents));
  if (rows.query != nullptr || is_outdated(feed) || others_may_mend) rechecks.add_all_rejects();
  if (needs_all_records) return rechecks.add_all_records();
  rechecks.add_records_with_rejects(
      [&](pg::RowView record) { return others_may_mend || !rows.records.layout().is_active(record); });
  rechecks.add_records_whose_violations_may_mend();
}

int64_t FeedSet::consolidate(const quality::References::Changes& losses) {
  Assert(needs_consolidation() && !is_consolidated_);
  is_consolidated_ = true;
  std::vector<FeedRows*> all;
  for (const Feed& feed : view_.config.feeds) all.push_back(&rows_of(feed));
  consolidation().follow_other_entities(all, losses);
  return consolidation().follow_own_records(all);
}

void FeedSet::check_dependencies(const Feed& feed, const store::Versions& versions) {
  Assert(is_consolidated_ == needs_consolidation());
  if (dependencies_ && (feed.dataset->is_child() || is_consolidated_)) dependencies_->check(*feed.dataset, versions);
}

Loaded FeedSet::load(const Feed& feed, store::Edits& records, store::Output& output, bool is_guarded) {
  FeedRows& rows = rows_of(feed);
  if (dependencies_ && feed.dataset->is_child()) consolidation().follow_parents(rows);
  Loaded loaded = stage::load(
      rows, records, output, [&](const store::Versions& versions) { check_dependencies(feed, versions); }, is_guarded);
  store::Counts& counts = loaded.counts;
  counts.read = rows.source_counts().rows;
  if (rows.cache == nullptr && (is_outdated(feed) || counts.inserted + counts.updated + counts.deleted > 0))
    FingerprintLog(view_, feed.source, feed.dataset->name).restart(output);
  rows_.erase(&feed);
  return loaded;
}

void FeedSet::show(const Feed& feed, ArrivalVisitor visit) {
  rows_of(feed).show([&](const store::Versions& versions) { check_dependencies(feed, versions); }, visit);
}

}  // namespace er::stage
