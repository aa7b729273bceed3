#pragma once

#include <string_view>
#include <vector>

#include "base/links.h"
#include "store/row_rules.h"

namespace er::survive {

// A row about to be published, with the origin of each value.
struct GoldenRow : store::CheckedRow {
  enum class Treatment : uint8_t { chosen, cleansed, pinned };
  struct ValueOrigin {
    pg::RowView record;     // that supplied the value, or that its override goes with; none if no rule fired
    std::string_view rule;  // as the lineage names it
    Treatment treatment = Treatment::chosen;
  };

  GlobalId id = no_id;
  std::vector<ValueOrigin> origins;
  pg::RowView preferred;  // the most preferred of the records behind the row
};

}  // namespace er::survive
