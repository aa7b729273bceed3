#pragma once

#include <string>
#include <vector>

#include "toolbox/snapshots/column_pair.h"

namespace er::toolbox {

// The columns that two relations are compared on, and the queries that read them alike.
struct DiffLayout {
  struct SideQuery {
    std::string relation;
    std::string query = {};
    pg::Columns columns = {};        // of the query
    std::vector<size_t> picks = {};  // the positions of the compared columns; empty if the query has no others
  };

  // A NOTICE names the columns that only one of them has, unless they are ignored.
  DiffLayout(const NamedRelation& before, const NamedRelation& after, const std::string& key,
             const std::string& ignore);

  pg::Columns columns;
  std::vector<size_t> key_parts;
  SideQuery old_side;
  SideQuery new_side;
};

}  // namespace er::toolbox
