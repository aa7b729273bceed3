#pragma once

#include <string>
#include <vector>

namespace er::run {

// By name, but each after those of them that it refers to, as far as cycles allow. The caller must be able to run each.
std::vector<std::string> referenced_first(std::vector<std::string> entities);

}  // namespace er::run
