#pragma once

#include "stage/feed_rows.h"

namespace er::stage {

// Brings a feed's records, rejects, violations and fingerprints up to date; the caller syncs the records.
// `check_relations` judges the rows by those that they depend on. A guarded load fails if it looks like a broken
// extract.
void load(store::Batch& batch, FeedRows& rows, VersionsVisitor check_relations, bool is_guarded, store::Step& step);

// Deletes the records of a feed that is no longer configured.
void retire_feed(store::Batch& batch, const std::string& source, const store::Dataset& dataset);

}  // namespace er::stage
