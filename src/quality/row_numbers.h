#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/paged_array.h"

namespace er::quality {

// What tells a row from all others of its entity.
struct RowName {
  std::string_view dataset;
  std::string_view source;
  std::string_view key;
};

// Numbers names densely, in the order in which they come. It is a chained hash table, of which all but the buckets
// spill.
class RowNumbers {
 public:
  explicit RowNumbers(Workspace& workspace) : texts_(workspace), entries_(workspace) {}

  uint32_t number_of(const RowName& name);
  std::optional<uint32_t> find(const RowName& name);

  // The name points into `text`.
  RowName name_of(uint32_t number, std::string& text) const;

 private:
  static constexpr uint32_t none = UINT32_MAX;

  struct Entry {
    uint64_t text_start;
    uint32_t text_size;
    uint32_t hash;
    uint32_t next;  // in its bucket
  };

  void read_text(const Entry& entry, std::string& text) const;
  uint32_t& bucket_of(uint32_t hash) { return buckets_[hash & (buckets_.size() - 1)]; }

  mutable PagedBytes texts_;
  size_t texts_size_ = 0;
  PagedArray<Entry> entries_;
  std::vector<uint32_t> buckets_{none};  // a power of two
  std::string sought_;                   // the text of the last name that `find` was given
  uint32_t sought_hash_ = 0;
  std::string candidate_;
};

}  // namespace er::quality
