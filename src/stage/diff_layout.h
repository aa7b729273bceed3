#pragma once

#include <string>
#include <vector>

#include "stage/column_pair.h"

namespace er::stage {

// The columns that two relations are compared on, and the queries that read them alike.
struct DiffLayout {
  // A NOTICE names the columns that only one of them has, unless they are ignored.
  DiffLayout(const NamedRelation& before, const NamedRelation& after, const std::string& key,
             const std::string& ignore);

  pg::Columns columns;
  std::vector<size_t> key_parts;
  std::string old_query;
  std::string new_query;
};

}  // namespace er::stage
