// The users' relations that an entity reads.
#pragma once

#include <string>
#include <vector>

#include "catalog/entity.h"

namespace er::run {

// A query for each relation, to lock it by. One that is missing is left out, as a hook may yet make it.
std::vector<std::string> queries_of_sources(const catalog::Entity& entity);
std::vector<std::string> queries_of_pairs(const catalog::Entity& entity);

}  // namespace er::run
