#pragma once

#include <memory>

#include "base/workspace.h"
#include "pg/guard.h"

namespace er::pg {

// One of the server's temporary files: it obeys temp_tablespaces and temp_file_limit, and an abort removes it.
std::unique_ptr<SpillFile> open_spill_file();

}  // namespace er::pg
