#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace er::match {

// An unsigned number that is the less, the higher the score is.
template <std::floating_point Score>
auto descending(Score score) {
  using Bits = std::conditional_t<sizeof(Score) == sizeof(uint32_t), uint32_t, uint64_t>;
  constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
  const auto bits = std::bit_cast<Bits>(score + Score{0});  // the sum turns -0 into 0
  return (bits & sign) != 0 ? bits : ~bits & ~sign;
}

}  // namespace er::match
