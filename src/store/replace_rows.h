#pragma once

#include "store/versioned_table.h"

namespace er::store {

using RowSink = FunctionRef<void(pg::RowView)>;

// Makes the rows that `produce` gives the only ones with the key, however many there are. Stored rows that are still
// wanted stay untouched. The others are updated to the new rows, as far as those go.
void replace_rows(VersionedTable& table, Workspace& workspace, pg::Key key, FunctionRef<void(RowSink)> produce);

}  // namespace er::store
