// Who may call what. configure/access.sql says how levels are granted.
#pragma once

#include "catalog/entity.h"

namespace er::catalog {

enum class Access { reader, steward, runner, owner };

// Of the current user. Each level includes those before it.
bool has_access(const Entity& entity, Access needed);
void check_access(const Entity& entity, Access needed);

}  // namespace er::catalog
