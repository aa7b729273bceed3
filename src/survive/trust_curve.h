#pragma once

#include <string_view>

namespace er::survive {

enum class Curve { linear, risl, sirl };

// Ignores letter case. Fails, listing the curves, for any other name.
Curve curve_named(std::string_view name);

// The trust at an age, falling from `max` to `min` over `decay`. Both times are in the same unit.
double trust_at(double age, double max, double min, double decay, Curve curve);

}  // namespace er::survive
