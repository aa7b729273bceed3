// The order of staging, and its log.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "quality/rules.h"
#include "run/batch.h"
#include "store/bookkeeping.h"

namespace er::run {

struct StageOptions {
  std::optional<std::vector<std::string>> sources;  // by default, all that are enabled
  std::vector<std::string> skip_guard;
  bool validates = true;
  bool rebuild = false;
  std::vector<std::string> later_inputs = {};  // queries that later steps read under the snapshot of the sources
};

// From the sources to records.
store::ChangedRecords stage(Batch& batch, store::Applied& applied, const StageOptions& options);

// For records that have been through these rules one by one: decides what depends on other rows. No source is read.
store::ChangedRecords consolidate_stored_rows(Batch& batch, store::Applied& applied, const quality::Rules& rules);

// Puts all active records through the rules in effect again, unless they are not yet meant to reflect those.
void repeat_row_rules(const store::View& view, store::Output& output);

}  // namespace er::run
