#pragma once

#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/sorter.h"

namespace er {

// Small plain values, given back in the order of adding, in memory that spills.
template <typename T>
class Spool {
 public:
  explicit Spool(Workspace& workspace) : blocks_(workspace) {}

  void add(const T& item) {
    last_block_.push_back(item);
    ++size_;
    if (last_block_.size() < items_in_block) return;
    blocks_.add({}, bytes_of_all<T>(last_block_));
    last_block_.clear();
  }

  size_t size() const { return size_; }

  // Ends the adding. `look_ahead` sees most items a little before `visit` does, to prefetch what that will need.
  template <typename Visit, typename LookAhead>
  void for_each(Visit visit, LookAhead look_ahead) {
    const auto visit_block = [&](std::span<const T> items) {
      constexpr size_t lead = 16;
      for (size_t i = 0; i < items.size(); ++i) {
        if (i + lead < items.size()) look_ahead(items[i + lead]);
        visit(items[i]);
      }
    };
    for (Sorter::Reader reader = blocks_.read(); reader.next();) {
      visit_block({reinterpret_cast<const T*>(reader.payload().data()), items_in_block});
    }
    visit_block(last_block_);
  }

  template <typename Visit>
  void for_each(Visit visit) {
    for_each(visit, [](const T&) {});
  }

 private:
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 8);
  static constexpr size_t items_in_block = (size_t{32} << 10) / sizeof(T) - 1;  // the sorter adds a header

  Sorter blocks_;
  std::vector<T> last_block_;
  size_t size_ = 0;
};

}  // namespace er
