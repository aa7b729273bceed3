#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "store/entity.h"

namespace er::survive {

// Orders the sources from the least preferred to the most. Of equal priorities, the one added first is preferred.
class SourceRanks {
 public:
  explicit SourceRanks(const store::Entity& entity) {
    store::ConfigRows sources = entity.config("er_sources");
    std::ranges::sort(sources, std::greater(), [](const store::ConfigRow& source) {
      return std::pair(source.integer("priority"), source.integer("position"));
    });
    for (const store::ConfigRow& source : sources) ranks_.emplace(source.text("source_name"), ranks_.size() + 1);
  }

  uint16_t operator()(std::string_view source) const {
    const auto found = ranks_.find(source);
    return found == ranks_.end() ? 0 : found->second;
  }

 private:
  std::map<std::string, uint16_t, std::less<>> ranks_;
};

}  // namespace er::survive
