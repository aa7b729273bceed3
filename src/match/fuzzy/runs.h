#pragma once

#include <algorithm>
#include <functional>
#include <span>

namespace er::fuzzy {

// Visits each run of neighbours that have the same `key`.
template <typename T, typename Key, typename Visit>
void each_run(std::span<T> items, Key key, Visit visit) {
  for (auto first = items.begin(); first != items.end();) {
    const auto differs = [&](const T& item) { return std::invoke(key, item) != std::invoke(key, *first); };
    const auto last = std::find_if(first + 1, items.end(), differs);
    visit(std::span<T>(first, last));
    first = last;
  }
}

}  // namespace er::fuzzy
