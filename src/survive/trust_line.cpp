#include "survive/trust_line.h"

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <cmath>
#include <numeric>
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

double TrustLine::at(int64_t time) const {
  if (decay == 0) return max;
  return trust_at(static_cast<double>(time) - static_cast<double>(start), max, min, static_cast<double>(decay), curve);
}

// Between the starts and ends of the decays the difference is a parabola, so it is monotonic on either side of that
// parabola's vertex. The order can thus be checked at those few times, and the change found by bisection.
std::optional<int64_t> next_change_of_order(const TrustLine& a, const TrustLine& b, int64_t now,
                                            std::optional<int64_t> limit) {
  const auto difference = [&](int64_t time) { return a.at(time) - b.at(time); };
  const auto order = [&](int64_t time) { return difference(time) <=> 0.0; };

  // Trust only falls, so one that never gets down to the other's present stays ahead.
  if ((a.decay == 0 ? a.max : a.min) > b.at(now)) return limit;

  boost::container::static_vector<int64_t, 13> times{now};
  for (const TrustLine* line : {&a, &b}) {
    for (const int64_t time : {line->start, line->start + line->decay}) {
      if (line->decay != 0 && time > now) times.push_back(time);
    }
  }
  std::ranges::sort(times);
  for (size_t i = times.size() - 1; i > 0; --i) {
    const int64_t middle = std::midpoint(times[i - 1], times[i]);
    const auto left = static_cast<double>(middle - times[i - 1]);
    const auto right = static_cast<double>(times[i] - middle);
    const double slope_left = (difference(middle) - difference(times[i - 1])) / left;
    const double slope_right = (difference(times[i]) - difference(middle)) / right;
    const double vertex = slope_left / (slope_left - slope_right) * (left + right) / 2 - left / 2;  // from the middle
    if (!(-left < vertex && vertex < right)) continue;
    times.push_back(middle + static_cast<int64_t>(std::floor(vertex)));
    times.push_back(middle + static_cast<int64_t>(std::ceil(vertex)));
  }
  std::ranges::sort(times);

  const auto present = order(now);
  const auto changed = std::ranges::find_if(times, [&](int64_t time) { return order(time) != present; });
  if (changed == times.end() || changed == times.begin()) return limit;
  int64_t same = *(changed - 1);
  int64_t different = *changed;
  if (limit && *limit <= different && (*limit <= same || order(*limit - 1) == present)) return limit;
  while (different - same > 1) {
    const int64_t middle = std::midpoint(same, different);
    (order(middle) == present ? same : different) = middle;
  }
  return different;
}

}  // namespace er::survive
