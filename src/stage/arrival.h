#pragma once

#include <memory>
#include <string_view>

#include "base/hash.h"
#include "pg/memory.h"
#include "store/row_rules.h"

namespace er::stage {

enum class Origin : uint8_t {
  source,  // a row that has just been read from the source
  reject,  // a row that was kept out, tried again
  record,  // the stored record, put through today's rules
};

// A row that may become a record's next version. `values` is a row of the records table.
struct Arrival : store::CheckedRow {
  Origin origin = Origin::source;
  Hash128 fingerprint;
  std::string_view key;  // empty if it has none
  bool is_delete = false;
  bool has_bad_value = false;

  pg::Row given;  // its fields before casting
  std::vector<bool> given_as_text;
  pg::Row cast;  // its attributes before cleansing
  std::vector<size_t> bad_fields;
  std::shared_ptr<pg::Arena> memory;  // holds its values, once it has outlived its block of rows
};

using SharedArrival = std::shared_ptr<Arrival>;
using ArrivalVisitor = FunctionRef<void(const Arrival&)>;

// Gives any number of arrivals to a visitor, one at a time. It may be called only once.
using ArrivalStream = FunctionRef<void(ArrivalVisitor)>;

}  // namespace er::stage
