#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "store/records.h"
#include "survive/group.h"
#include "survive/subject.h"
#include "survive/trust_line.h"

namespace er::survive {

// What er.set_trust says of one dataset's records. Where it says nothing, the trust is 0.
class TrustTable {
 public:
  TrustTable(const catalog::Configuration& config, const catalog::Dataset& dataset, int64_t as_of);

  // Moves the candidates that are most trusted for a column to the front, in order, and counts them.
  size_t keep_best(Group& group, Candidates candidates, const Subject& column);

  // The first time at which decay would change what keep_best has kept since this was last called.
  std::optional<int64_t> take_next_change() { return std::exchange(next_change_, std::nullopt); }

 private:
  TrustLine line_of(pg::RowView record, size_t column) const;

  store::RecordLayout layout_;
  int64_t as_of_;
  std::map<std::string, std::vector<TrustLine>, std::less<>> by_source_;
  bool decays_ = false;
  std::optional<int64_t> next_change_;
};

}  // namespace er::survive
