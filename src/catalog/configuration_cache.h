#pragma once

#include <memory>

#include "catalog/configuration.h"

namespace er::catalog {

class Entity;

// The configuration as the entity's snapshot shows it. A backend reads it once, and again only when a byte of the
// tables behind it differs, so that no commit, rollback or hand edit can leave it stale.
std::shared_ptr<const Configuration> configuration_of(const Entity& entity);

}  // namespace er::catalog
