#pragma once

#include "identity/policy.h"
#include "pg/value.h"

namespace er::toolbox {

// From a user's table that is shaped like guid_policy. Without a table, or a row for an action, the defaults hold.
identity::Policy read_policy(pg::Value table);

}  // namespace er::toolbox
