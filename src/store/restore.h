#pragma once

#include "store/versioned_table.h"

namespace er::store {

// Makes a table hold what it held after `to_batch`, as writes of this batch. Visits each row that it takes out,
// replaces or puts back.
Counts restore(Batch& batch, VersionedTable& table, int64_t filled_in, int64_t to_batch,
               FunctionRef<void(pg::RowView)> visit);

}  // namespace er::store
