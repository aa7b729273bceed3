#pragma once

#include <string_view>
#include <vector>

#include "base/links.h"
#include "store/row_rules.h"

namespace er::survive {

// A row about to be published, with the origin of each value.
struct GoldenRow : store::CheckedRow {
  enum class State : uint8_t { chosen, cleansed, pinned };
  struct Origin {
    pg::RowView record;     // that supplied the value, or that its override goes with; none if no rule fired
    std::string_view rule;  // as the lineage names it
    State state = State::chosen;
  };

  GlobalId id = no_id;
  std::vector<Origin> origins;
  pg::RowView preferred;  // the most preferred of the records behind the row
};

}  // namespace er::survive
