#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/records.h"
#include "survive/publish/trust_line.h"

namespace er::survive {

// What er.set_trust says of one dataset's records. Where it says nothing, the trust is 0.
class TrustTable {
 public:
  TrustTable(const store::Entity& entity, const store::Dataset& dataset, int64_t as_of);

  double trust(pg::RowView record, size_t column);

  // The first time at which the trusts that were asked for since the last call would rank differently.
  std::optional<int64_t> next_change();

 private:
  struct Asked {
    size_t column;
    double trust;
    TrustLine line;
  };

  store::RecordLayout layout_;
  int64_t as_of_;
  std::map<std::string, std::vector<TrustLine>, std::less<>> by_source_;
  bool decays_ = false;
  std::vector<Asked> asked_;
};

}  // namespace er::survive
