// Who may call what. configure/access.sql says how levels are granted.
#pragma once

#include "store/entity.h"

namespace er::run {

enum class Access { reader, steward, runner, owner };

// Of the current user. Each level includes those before it.
bool has_access(const store::Entity& entity, Access needed);
void check_access(const store::Entity& entity, Access needed);

}  // namespace er::run
