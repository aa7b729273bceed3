#pragma once

#include "store/edits.h"

namespace er::history {

// Makes a table hold what it held after `to_batch`. Visits each row that it takes out, replaces or puts back.
store::Counts restore_table(store::TableView& table, store::Output& output, int64_t to_batch, store::RowSink visit);

}  // namespace er::history
