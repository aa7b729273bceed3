// Quick ways to tell whether a small table has changed.
#pragma once

#include <string>

#include "pg/table.h"

namespace er::pg {

// Appends the names and types of the table's columns.
void append_columns(Oid table, std::string& bytes);

// The same, and then its rows as they are stored. Without a snapshot it takes a fresh one.
void append_stored_rows(Oid table, Snapshot snapshot, std::string& bytes);

}  // namespace er::pg
