#pragma once

#include <string>
#include <vector>

#include "pg/row.h"

namespace er::toolbox {

// Streams a user's query, which must have one integer column for each of `names`. `argument` names it in an error.
// RowView::integer reads the values.
void read_numbers(const std::string& query, const std::string& argument, const std::vector<std::string>& names,
                  FunctionRef<void(pg::RowView)> visit);

}  // namespace er::toolbox
