// What is wrong with an entity's tables one by one, whatever the others hold.
#pragma once

#include <string>

#include "catalog/entity.h"
#include "store/view.h"

namespace er::run {

using DamageVisitor = FunctionRef<void(const std::string& problem, const std::string& table, const std::string& key)>;

// Visits each lost index, and each row with a value that makes no sense.
void find_damage(const catalog::Entity& entity, DamageVisitor visit);

// Whether the feed has a log of fingerprints that lacks a record, whose delete would then go unnoticed.
bool has_void_fingerprints(const store::View& view, const catalog::Feed& feed);

// Makes the lost indexes, and takes out the damaged rows that a rebuild makes again. Returns whether there were such
// rows.
bool mend_damage(const catalog::Entity& entity);

}  // namespace er::run
