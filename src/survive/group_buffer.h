// Room for the records of one group after another, and for the record that survives.
#pragma once

#include <boost/container/vector.hpp>
#include <span>
#include <vector>

#include "pg/row.h"
#include "survive/survivor.h"

namespace er::survive {

// It does not own what the values point to.
class GroupBuffer {
 public:
  explicit GroupBuffer(size_t width) : width_(width), result_(width) {}

  size_t size() const { return size_; }
  pg::RowView operator[](size_t record) const {
    return {values_.data() + record * width_, nulls_.data() + record * width_};
  }

  // `fill` gets the places for the new record's values and nulls.
  template <typename Fill>
  void add(Fill fill) {
    const size_t start = size_ * width_;
    if (start + width_ > values_.size()) {
      values_.resize(start + width_);
      nulls_.resize(start + width_);
    }
    fill(values_.data() + start, nulls_.data() + start);
    ++size_;
  }
  void drop_last() { --size_; }
  void clear() { size_ = 0; }

  // Valid until the next change. The caller may put them in another order.
  std::span<pg::RowView> records() {
    records_.resize(size_);
    for (size_t i = 0; i < size_; ++i) records_[i] = (*this)[i];
    return records_;
  }

  // The values chosen from `records()`. Columns past the choices come from the last record.
  pg::Row& assemble(std::span<const Choice> choices) {
    for (size_t i = 0; i < width_; ++i) {
      const int32_t record = i < choices.size() ? choices[i].record : static_cast<int32_t>(size_ - 1);
      result_.set(i, record == Choice::none ? pg::Value() : records_[record][i]);
    }
    return result_;
  }

 private:
  size_t width_;
  size_t size_ = 0;
  std::vector<Datum> values_;
  boost::container::vector<bool> nulls_;  // real bools, unlike the standard one's
  std::vector<pg::RowView> records_;
  pg::Row result_;
};

}  // namespace er::survive
