// Finds the rows of a source that are new or have changed.
#pragma once

#include "base/load_guard.h"
#include "stage/fingerprint_cache.h"
#include "stage/intake.h"

namespace er::stage {

// `rules_stamp` stands for all that turns a row into a record. A cache that is not trusted starts with no fingerprint.
std::unique_ptr<FingerprintCache> open_fingerprints(store::Records& records, const Feed& feed, const FeedQuery& query,
                                                    const std::string& rules_stamp, bool is_trusted);

// A row that the cache knows is only marked as present there. The others go to the intake, as all do without a cache.
LoadCounts scan_source(const store::View& view, const Feed& feed, const FeedQuery& query, FingerprintCache* cache,
                       Intake& intake);

// Reads the source again, for the rows of these records that scan_source passed over.
void scan_unchanged_rows(const FeedQuery& query, const FingerprintCache& cache, const RowMarks& records,
                         Intake& intake);

}  // namespace er::stage
