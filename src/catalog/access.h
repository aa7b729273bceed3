// Who may call what. access.sql says how levels are granted.
#pragma once

#include <string>

#include "catalog/entity.h"
#include "pg/settings.h"

namespace er::catalog {

enum class Access { reader, steward, runner, owner };  // users know a runner as an "operator"

// Of the current user. Each level includes those before it.
bool has_access(const Entity& entity, Access needed);
void check_access(const Entity& entity, Access needed);

// The entity, for a C++ function that the extension's own SQL calls. Anyone could call it, so it insists on being the
// owner already. While it lives, the search path is the one for users' expressions.
class BorrowedEntity : public Entity {
 public:
  explicit BorrowedEntity(const std::string& name) : Entity(name) {
    if (GetUserId() != owner()) {
      throw Error(sqlstate::insufficient_privilege, concat("permission denied for entity ", quoted_name(name)),
                  "Call the routines of schema er, not those of er_internal.");
    }
    settings_.set("search_path", users_search_path());
  }

 private:
  pg::LocalSettings settings_;
};

}  // namespace er::catalog
