#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>

#include "catalog/configuration.h"

namespace er::survive {

// Orders the sources from the least preferred to the most. Of equal priorities, one that was given is preferred to one
// by default, and then the source that was added first.
class SourceRanks {
 public:
  explicit SourceRanks(const catalog::Configuration& config) {
    std::vector<catalog::Source> sources = config.sources;
    std::ranges::sort(sources, std::greater(), [](const catalog::Source& source) {
      return std::tuple(source.priority.value_or(source.position), !source.priority, source.position);
    });
    for (const catalog::Source& source : sources) ranks_.emplace(source.name, ranks_.size() + 1);
  }

  uint32_t operator()(std::string_view source) const {
    const auto found = ranks_.find(source);
    return found == ranks_.end() ? 0 : found->second;
  }

 private:
  std::map<std::string, uint32_t, std::less<>> ranks_;
};

}  // namespace er::survive
