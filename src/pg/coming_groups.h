#pragma once

#include <array>

#include "pg/server.h"

namespace er::pg {

using ComingStates = std::array<const void*, 5>;

// For the final function of an aggregate whose state is `internal`. A hash aggregate finishes its groups in the order
// of its table, and so waits for memory at each. This fetches the next few groups' keys and states ahead of time.
// Returns the states of the next groups, so that the caller can fetch what those point to. Any may be null.
ComingStates prefetch_coming_groups(FunctionCallInfo call);

}  // namespace er::pg
