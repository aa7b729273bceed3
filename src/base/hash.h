#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

namespace er {

// Wide enough that equal hashes may be taken for equal values.
struct Hash128 {
  uint64_t high = 0;
  uint64_t low = 0;

  auto operator<=>(const Hash128&) const = default;
};

Hash128 hash128(std::string_view bytes, uint64_t seed = 0);

// For placing values, never for deciding that two are equal.
uint64_t hash64(std::string_view bytes, uint64_t seed = 0);

}  // namespace er
