#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "store/entity.h"

namespace er::store {

inline std::vector<std::string> source_names(const Entity& entity) {
  std::vector<std::string> names;
  for (const ConfigRow& source : entity.config("er_sources")) names.push_back(source.text("source_name"));
  return names;
}

// Fails, with the nearest name, if there is none.
inline void require_source(const Entity& entity, const std::string& name) {
  const std::vector<std::string> names = source_names(entity);
  if (std::ranges::count(names, name) > 0) return;
  throw Error(sqlstate::undefined_object,
              concat("entity ", quoted_name(entity.name()), " has no source ", quoted_name(name)),
              suggest(name, names, "sources"));
}

}  // namespace er::store
