// Stops a load that looks like a broken extract rather than a change in the data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/function_ref.h"

namespace er {

struct LoadCounts {
  int64_t rows = 0;
  int64_t usable = 0;  // with a key
  int64_t faulty = 0;  // rejected, or holding a bad value
  std::string first_fault;
  int64_t withheld = 0;          // records that are rejected, though the load has no row of theirs
  int64_t absent = 0;            // records that absence deletes
  std::vector<int64_t> blanked;  // for each attribute, the records that lose their value
};

struct LoadGuard {
  static constexpr double default_share = 0.1;

  // `record_count` gives the records that there were before the load. It is asked only if that could matter.
  void check(const LoadCounts& counts, FunctionRef<int64_t()> record_count) const;

  std::string subject;  // as in: source "crm"
  std::string how_to_skip;
  bool is_full = true;
  double max_deleted = default_share;
  double max_rejected = default_share;
  std::vector<std::string> attributes = {};
};

}  // namespace er
