#pragma once

#include <algorithm>
#include <vector>

namespace er {

template <typename T>
void sort_and_drop_repeats(std::vector<T>& items) {
  if (!std::ranges::is_sorted(items)) std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace er
