#pragma once

#include "base/workspace.h"
#include "pg/table_writer.h"

namespace er::store {

// Locks the table for writing. The indexes of exclusion constraints count too.
size_t count_unique_indexes(const pg::Table& table);

// Writes deletes, then updates, then inserts, so that a user's unique index lets a value pass from a cluster that ends,
// and on to one that begins.
std::unique_ptr<pg::TableWriter> open_ordered_writer(const pg::Table& table, Workspace& workspace);

}  // namespace er::store
