#pragma once

#include <optional>
#include <string>
#include <vector>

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
void stage(store::Batch& batch, store::Applied& applied, const StageOptions& options);

}  // namespace er::run
