#pragma once

#include <algorithm>
#include <vector>

namespace er {

template <typename T>
void sort_and_drop_repeats(std::vector<T>& items) {
  if (!std::ranges::is_sorted(items)) std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

template <typename T>
void append(std::vector<T>& items, std::vector<T> more) {
  if (items.empty()) return items.swap(more);
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace er
