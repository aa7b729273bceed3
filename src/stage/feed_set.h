#pragma once

#include <map>

#include "stage/consolidation.h"
#include "stage/feed_stamp.h"
#include "stage/load.h"

namespace er::stage {

// All feeds of an entity on their way to its records. Each is read when it is first needed, so that few are in memory
// at a time. Only `load` hands anything to an output.
class FeedSet {
 public:
  enum class Purpose {
    load,     // looks at the rows that have changed
    rebuild,  // looks at all rows and records
    prepare,  // shows every row of the source as if it were new
    reapply,  // the records have been through the rules one by one; decides what depends on other rows
  };

  // Without validation, only the cleansers of `rules` apply.
  FeedSet(const store::View& view, const store::Applied& applied, const quality::Rules& rules,
          const LockedSources& sources, Purpose purpose, bool validates);

  const FeedStamp& stamp_of(const Feed& feed) const { return stamps_.at(&feed); }
  store::Records& records_of(const catalog::Dataset& dataset);
  FeedRows& rows_of(const Feed& feed);

  // Whether `consolidate` must come before any feed is loaded or shown.
  bool needs_consolidation() const {
    return dependencies_ && (dependencies_->needs_own_preview() || !view_.config.references.empty());
  }
  quality::References& references() { return dependencies_->references(); }

  // Reads all feeds, and follows the references between their rows. Returns how many rows it has looked at.
  int64_t consolidate(const quality::References::Changes& losses);

  // Takes each feed once. The edits of the entity's own records must be finished before a child dataset's feed.
  Loaded load(const Feed& feed, store::Edits& records, store::Output& output, bool is_guarded);

  // Visits the source's rows that count or are rejected.
  void show(const Feed& feed, ArrivalVisitor visit);

 private:
  bool is_outdated(const Feed& feed) const { return stamp_of(feed).outdates(applied_, dependencies_.has_value()); }
  std::unique_ptr<FingerprintCache> open_cache(const Feed& feed);
  void add_stored_rows(FeedRows& rows) const;
  void check_dependencies(const Feed& feed, const store::Versions& versions);
  Consolidation consolidation() { return {view_, *dependencies_, purpose_ == Purpose::reapply}; }

  const store::View& view_;
  const store::Applied& applied_;
  const quality::Rules rules_;
  const LockedSources& sources_;
  const Purpose purpose_;
  std::map<const Feed*, FeedStamp> stamps_;
  std::optional<quality::Dependencies> dependencies_;  // none without validation
  bool is_consolidated_ = false;
  std::map<const catalog::Dataset*, store::Records> records_;
  std::map<const Feed*, FeedRows> rows_;
};

}  // namespace er::stage
