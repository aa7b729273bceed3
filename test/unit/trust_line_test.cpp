#include "survive/trust_line.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace er::survive {
namespace {

TrustLine any_line() {
  const int min = *rc::gen::inRange(0, 8);
  return {.max = static_cast<double>(min + *rc::gen::inRange(0, 8)),
          .min = static_cast<double>(min),
          .start = *rc::gen::inRange(0, 200),
          .decay = *rc::gen::element<int64_t>(0, 32, 64, 128, 256),  // so that no rounding decides
          .curve = *rc::gen::element(Curve::linear, Curve::risl, Curve::sirl)};
}

RC_GTEST_PROP(TrustLine, FindsTheChangeThatTryingEveryTimeFinds, ()) {
  for (int pair = 0; pair < 100; ++pair) {
    const TrustLine a = any_line();
    const TrustLine b = any_line();
    const int64_t now = *rc::gen::inRange(0, 300);
    const auto order = [&](int64_t time) { return a.at(time) <=> b.at(time); };
    std::optional<int64_t> first;
    for (int64_t time = 500; time > now; --time) {
      if (order(time) != order(now)) first = time;
    }
    RC_ASSERT(next_change_of_order(a, b, now).value_or(-1) == first.value_or(-1));

    const int64_t limit = now + *rc::gen::inRange(1, 200);
    RC_ASSERT(next_change_of_order(a, b, now, limit).value_or(-1) == std::min(limit, first.value_or(limit)));
  }
}

}  // namespace
}  // namespace er::survive
