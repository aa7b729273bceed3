#pragma once

#include "pg/server.h"

namespace er::pg {

// For the final function of an aggregate whose state is `internal`. A hash aggregate finishes its groups in the order
// of its table, and so waits for memory at each. This fetches the next few groups' keys and states ahead of time.
// Returns the state of a group that is soon due, so that the caller can fetch what that points to; or null.
const void* prefetch_coming_groups(FunctionCallInfo call);

}  // namespace er::pg
