#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "base/blocks.h"
#include "base/links.h"
#include "base/prefetch.h"
#include "pg/row.h"

namespace er::toolbox {

// The bounds and the count of some numbers.
struct NumberRange {
  void add(int64_t number) {
    least = std::min(least, number);
    greatest = std::max(greatest, number);
    ++count;
  }

  uint64_t offset_of(int64_t number) const { return static_cast<uint64_t>(number) - static_cast<uint64_t>(least); }
  int64_t number_at(uint64_t offset) const { return static_cast<int64_t>(offset + static_cast<uint64_t>(least)); }

  int64_t least = std::numeric_limits<int64_t>::max();
  int64_t greatest = std::numeric_limits<int64_t>::min();
  size_t count = 0;  // repeats included
};

// Gives each of a user's numbers a node. It never grows, so it takes at most 10 bytes for each that was counted, a
// third of a general hash map's peak. Numbers that lie close together get their nodes without hashing.
class NumberSlots {
 public:
  // Small enough that a Node can number the slots of two such tables.
  static constexpr size_t most_numbers = 1'500'000'000;

  explicit NumberSlots(const NumberRange& range) : range_(range) {
    if (range.count == 0) return;
    const uint64_t span = range.offset_of(range.greatest);
    const size_t hashed_size = range.count + range.count / 4 + 2;
    is_direct_ = span < hashed_size;
    offsets_.resize(is_direct_ ? span + 1 : hashed_size);
  }

  Node size() const { return static_cast<Node>(offsets_.size()); }

  // The number must be one of those that were counted.
  Node node_of(int64_t number) {
    const uint64_t offset = range_.offset_of(number);
    if (offset == 0) return 0;
    size_t slot = home_of(offset);
    while (offsets_[slot] != offset && offsets_[slot] != 0) slot = slot + 1 == offsets_.size() ? 1 : slot + 1;
    offsets_[slot] = offset;
    return static_cast<Node>(slot);
  }

  // Returns the node that the number most likely has.
  Node prefetch(int64_t number) const {
    const size_t slot = home_of(range_.offset_of(number));
    prefetch_memory(&offsets_[slot]);
    return static_cast<Node>(slot);
  }

  bool is_used(Node node) const { return node == 0 || offsets_[node] != 0; }
  int64_t number_of(Node node) const { return range_.number_at(offsets_[node]); }

  // Leaves the lesser of their numbers with `first`. After this, node_of is of no use.
  void put_in_order(Node first, Node second) {
    if (offsets_[second] < offsets_[first]) std::swap(offsets_[first], offsets_[second]);
  }

 private:
  size_t home_of(uint64_t offset) const {
    if (is_direct_) return offset;
    constexpr uint64_t odd = 0x9e3779b97f4a7c15;
    const uint64_t mixed = (offset * odd ^ offset * odd >> 32) * odd;
    return 1 + static_cast<size_t>((static_cast<unsigned __int128>(mixed) * (offsets_.size() - 1)) >> 64);
  }

  NumberRange range_;
  bool is_direct_ = true;
  std::vector<uint64_t, BlockAllocator<uint64_t>>
      offsets_;  // each number minus the least; 0 marks a free slot, except in slot 0
};

// Streams a user's query, which must have one integer column for each of `names`. `argument` names it in an error.
// RowView::integer reads the values.
void read_numbers(const std::string& query, const std::string& argument, const std::vector<std::string>& names,
                  FunctionRef<void(pg::RowView)> visit);

}  // namespace er::toolbox
