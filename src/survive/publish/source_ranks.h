#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "store/entity.h"

namespace er::survive {

// Orders the sources from the least preferred to the most. Of equal priorities, one that was given is preferred to one
// by default, and then the source that was added first.
class SourceRanks {
 public:
  explicit SourceRanks(const store::Entity& entity) {
    store::ConfigRows sources = entity.config("er_sources");
    std::ranges::sort(sources, std::greater(), [](const store::ConfigRow& source) {
      const bool is_given = source.has("priority");
      return std::tuple(source.integer(is_given ? "priority" : "position"), !is_given, source.integer("position"));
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
