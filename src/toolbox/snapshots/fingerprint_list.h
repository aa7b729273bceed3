#pragma once

#include <string>
#include <utility>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/spool.h"
#include "stage/fingerprint_set.h"

namespace er::toolbox {

// A fingerprint for each row of a relation, in memory that spills. Rows are numbered from 1.
class FingerprintList {
 public:
  static constexpr size_t most_rows = 1'000'000'000;

  // `relation` is for errors.
  FingerprintList(std::string relation, Workspace& workspace) : relation_(std::move(relation)), spool_(workspace) {}

  void add(const Hash128& fingerprint) {
    if (spool_.size() == most_rows) {
      throw Error(sqlstate::program_limit_exceeded, concat(relation_, " has over ", most_rows, " rows"),
                  "Compare it in parts, through views that divide its keys.");
    }
    spool_.add(fingerprint);
  }

  size_t size() const { return spool_.size(); }

  // Calls `visit(row, entry)` with what the set has for each row, or null.
  template <typename Visit>
  void look_up_in(const stage::FingerprintSet& set, Visit visit) {
    uint32_t row = 0;
    spool_.for_each([&](const Hash128& fingerprint) { visit(++row, set.find(fingerprint)); },
                    [&](const Hash128& fingerprint) { set.prefetch(fingerprint); });
  }

  // A row whose fingerprint came before is left out, and given to `repeated`.
  stage::FingerprintSet to_set(FunctionRef<void(uint32_t row)> repeated = [](uint32_t) {}) {
    stage::FingerprintSet set(size());
    uint32_t row = 0;
    spool_.for_each(
        [&](const Hash128& fingerprint) {
          ++row;
          set.find(fingerprint) == nullptr ? set.insert({fingerprint, row, 0}) : repeated(row);
        },
        [&](const Hash128& fingerprint) { set.prefetch(fingerprint); });
    return set;
  }

 private:
  std::string relation_;
  Spool<Hash128> spool_;
};

}  // namespace er::toolbox
