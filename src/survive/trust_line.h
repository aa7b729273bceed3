#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace er::survive {

enum class Curve { linear, risl, sirl };

// Ignores letter case. Fails, listing the curves, for any other name.
Curve curve_named(std::string_view name);

// The trust at an age, falling from `max` to `min` over `decay`. Both times are in the same unit.
double trust_at(double age, double max, double min, double decay, Curve curve);

// One value's trust as time passes. Times are microseconds.
struct TrustLine {
  double at(int64_t time) const;
  bool operator==(const TrustLine&) const = default;

  double max = 0;
  double min = 0;
  int64_t start = 0;
  int64_t decay = 0;  // 0 if it stays at max
  Curve curve = Curve::linear;
};

// The first time after `now` at which the two compare differently than now, or `limit` if that is earlier.
std::optional<int64_t> next_change_of_order(const TrustLine& a, const TrustLine& b, int64_t now,
                                            std::optional<int64_t> limit = {});

}  // namespace er::survive
