#pragma once

#include "catalog/entity.h"

namespace er::run {

// Compiles all of the entity's rules, in every ruleset, so that a bad one fails when it is given and not at night.
void check_rules(catalog::Entity& entity);

}  // namespace er::run
