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
  explicit GroupBuffer(TupleDesc descriptor) : descriptor_(descriptor), width_(descriptor->natts), result_(width_) {}

  size_t size() const { return size_; }
  pg::RowView operator[](size_t record) const {
    return {values_.data() + record * width_, nulls_.data() + record * width_};
  }

  void add(HeapTupleHeader record, size_t length) {
    const size_t start = size_ * width_;
    if (start + width_ > values_.size()) {
      values_.resize(start + width_);
      nulls_.resize(start + width_);
    }
    HeapTupleData tuple{};
    tuple.t_len = length;
    tuple.t_data = record;
    heap_deform_tuple(&tuple, descriptor_, values_.data() + start, nulls_.data() + start);  // it raises no errors
    ++size_;
  }
  // Drops all records but the last.
  void keep_last() {
    const pg::RowView last = (*this)[size_ - 1];
    std::copy_n(last.values, width_, values_.data());
    std::copy_n(last.nulls, width_, nulls_.data());
    size_ = 1;
  }
  void clear() { size_ = 0; }

  // The first records, valid until the next change. The caller may put them in another order.
  std::span<pg::RowView> records(size_t count) {
    records_.resize(count);
    for (size_t i = 0; i < count; ++i) records_[i] = (*this)[i];
    return records_;
  }

  // The values chosen from those records.
  pg::Row& assemble(std::span<const Choice> choices) {
    for (size_t i = 0; i < width_; ++i) {
      const pg::RowView record = records_[std::max(choices[i].record, 0)];
      result_.values()[i] = record.values[i];
      result_.nulls()[i] = record.nulls[i] | (choices[i].record == Choice::none);
    }
    return result_;
  }

 private:
  TupleDesc descriptor_;
  size_t width_;
  size_t size_ = 0;
  std::vector<Datum> values_;
  boost::container::vector<bool> nulls_;  // real bools, unlike the standard one's
  std::vector<pg::RowView> records_;
  pg::Row result_;
};

}  // namespace er::survive
