#pragma once

#include "stage/feed_edits.h"
#include "stage/feed_rows.h"

namespace er::stage {

struct Loaded : FeedChanges {
  int64_t bad_value_count = 0;  // rows that were let in with one
  store::Counts checked;        // the rows that went through the rules, and those that failed
  std::chrono::steady_clock::duration rule_time{};
};

// Brings a feed's records, rejects, violations and fingerprints up to date. The caller finishes the edits of `records`.
// `check_dependencies` judges the rows by those that they depend on. A guarded load fails if it looks like a broken
// extract.
Loaded load(FeedRows& rows, store::Edits& records, store::Output& output, VersionsVisitor check_dependencies,
            bool is_guarded);

// Deletes the records of a feed that is no longer configured.
FeedChanges retire_feed(const store::View& view, store::Output& output, const std::string& source,
                        const catalog::Dataset& dataset);

}  // namespace er::stage
