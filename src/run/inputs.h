// What an entity reads: users' relations, and other entities.
#pragma once

#include <string>
#include <vector>

#include "catalog/entity.h"
#include "run/session.h"

namespace er::run {

// A query for each relation, to lock it by. One that is missing is left out, as a hook may yet make it.
std::vector<std::string> queries_of_sources(const catalog::Entity& entity);
std::vector<std::string> queries_of_pairs(const catalog::Entity& entity);

// Sorts the entities by name, but puts each after those that it refers to, as far as cycles allow. The caller must be
// allowed to run each.
// One of an earlier format is locked and migrated first.
std::vector<std::string> referenced_first(std::vector<std::string> entities, Locking locking);

}  // namespace er::run
