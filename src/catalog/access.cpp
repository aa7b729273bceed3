#include "catalog/access.h"

#include <array>

extern "C" {
#include <catalog/pg_namespace.h>
}

namespace er::catalog {
namespace {

constexpr std::array<const char*, 4> level_names{"reader", "steward", "operator", "owner"};

bool may_use_schema(Oid schema, Oid role) {
#if PG_VERSION_NUM >= 160000
  return object_aclcheck(NamespaceRelationId, schema, role, ACL_USAGE) == ACLCHECK_OK;
#else
  return pg_namespace_aclcheck(schema, role, ACL_USAGE) == ACLCHECK_OK;
#endif
}

}  // namespace

bool has_access(const Entity& entity, Access needed) {
  const Oid caller = GetUserId();
  return pg::call([&] {
    if (has_privs_of_role(caller, entity.owner())) return true;
    const Oid levels = get_relname_relid("er_access", entity.schema());
    if (!may_use_schema(entity.schema(), caller)) return false;
    for (auto level = static_cast<size_t>(needed); level < static_cast<size_t>(Access::owner); ++level) {
      const AttrNumber column = get_attnum(levels, level_names[level]);
      if (column > 0 && pg_attribute_aclcheck(levels, column, caller, ACL_REFERENCES) == ACLCHECK_OK) return true;
    }
    return false;
  });
}

void check_access(const Entity& entity, Access needed) {
  if (has_access(entity, needed)) return;
  const std::string level(level_names.at(static_cast<size_t>(needed)));
  throw Error(sqlstate::insufficient_privilege, concat("permission denied for entity ", quoted_name(entity.name())),
              needed == Access::owner
                  ? "Only its owner may do this."
                  : concat("Its owner can allow this with er.grant_access and the level '", level, "'."));
}

}  // namespace er::catalog
