#include "survive/trust_curve.h"

#include <string>

#include "base/error.h"
#include "base/text.h"

namespace er::survive {

Curve curve_named(std::string_view name) {
  std::string folded;
  append_folded(folded, name);
  if (folded == "linear") return Curve::linear;
  if (folded == "risl") return Curve::risl;
  if (folded == "sirl") return Curve::sirl;
  throw Error(sqlstate::invalid_parameter_value, concat("there is no trust curve ", quoted_name(name)),
              "The curves are: linear, risl (rapid at first, slow later), sirl (slow at first, rapid later).");
}

double trust_at(double age, double max, double min, double decay, Curve curve) {
  // The ends are exact, so that sources which have decayed to the same minimum tie.
  if (age <= 0) return max;
  if (age >= decay) return min;
  const double x = age / decay;
  double share = 1 - x;
  if (curve == Curve::risl) share = (1 - x) * (1 - x);
  if (curve == Curve::sirl) share = 1 - x * x;
  return min + (max - min) * share;
}

}  // namespace er::survive
