// The comparison of one snapshot with the last: rows are known by their fingerprints, and each is ticked off as it
// comes by. A row that is not in the set is new or changed; one that is never ticked off has changed or gone.
#pragma once

#include <cstdint>
#include <vector>

#include "base/blocks.h"
#include "base/function_ref.h"
#include "base/hash.h"
#include "base/prefetch.h"

namespace er::stage {

// A row's fingerprint and number. It takes 20 bytes, which are stored as they are.
#pragma pack(push, 4)
struct Fingerprinted {
  // Unlike a Hash128, it needs an alignment of only 4 bytes.
  struct Hash {
    Hash() = default;
    Hash(Hash128 hash) : high(hash.high), low(hash.low) {}
    operator Hash128() const { return {high, low}; }

    uint64_t high = 0;
    uint64_t low = 0;
  };

  Hash fingerprint;
  uint32_t row : 30;  // from 1
  uint32_t tag : 2;   // the caller says what it means
};
#pragma pack(pop)

class FingerprintSet {
 public:
  explicit FingerprintSet(size_t capacity = 0) : slots_(capacity + capacity / 3 + 1) {}

  size_t size() const { return size_; }

  // Fails past the capacity.
  void insert(const Fingerprinted& entry);

  const Fingerprinted* find(const Hash128& fingerprint) const {
    for (size_t slot = home_of(fingerprint);; slot = slot + 1 == slots_.size() ? 0 : slot + 1) {
      const Fingerprinted& entry = slots_[slot];
      if (entry.row == 0) return nullptr;
      if (entry.fingerprint.low == fingerprint.low && entry.fingerprint.high == fingerprint.high) return &entry;
    }
  }

  void prefetch(const Hash128& fingerprint) const { prefetch_memory(&slots_[home_of(fingerprint)]); }

  void for_each(FunctionRef<void(const Fingerprinted&)> visit) const;

 private:
  size_t home_of(const Hash128& fingerprint) const {
    return static_cast<size_t>((static_cast<unsigned __int128>(fingerprint.high) * slots_.size()) >> 64);
  }

  std::vector<Fingerprinted, BlockAllocator<Fingerprinted>> slots_;
  size_t size_ = 0;
};

// A set of row numbers that grows as needed.
class RowMarks {
 public:
  bool has(uint32_t row) const { return row < marks_.size() && marks_[row]; }
  void add(uint32_t row) {
    if (row >= marks_.size()) marks_.resize(size_t{row} * 2 + 1);
    marks_[row] = true;
  }

 private:
  std::vector<bool> marks_;
};

}  // namespace er::stage
