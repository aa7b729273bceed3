#pragma once

#include <string>

#include "base/hash.h"
#include "pg/row.h"

namespace er::stage {

// Rows with the same fingerprint are identical. The reverse nearly always holds, but a row that is stored another
// way (compressed, say) may get another one; that costs a comparison of its values and no more.
class RowFingerprint {
 public:
  explicit RowFingerprint(const pg::Columns& columns) : columns_(columns) {}

  Hash128 operator()(TupleTableSlot* slot);

 private:
  const pg::Columns& columns_;
  std::string packed_;
};

}  // namespace er::stage
