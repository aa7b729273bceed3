// The pairs that training learns from: a sample of records, the anchors, each with the records of all the data
// that are most like it. A plain sample of a large table would hold hardly any duplicates.
#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "match/fuzzy/blocking.h"
#include "match/fuzzy/compare/agreement.h"
#include "match/fuzzy/record_spool.h"

namespace er::fuzzy {

// Copies of records, in the order of their content.
class RecordSample {
 public:
  RecordSample(RecordSpool& spool, size_t threads, FunctionRef<bool(const Record&)> wanted);

  std::span<Record* const> records() const { return records_; }
  const Record& find(uint64_t content) const;

 private:
  std::vector<Unshared<std::string>> bytes_;
  std::vector<Record*> records_;
  std::vector<uint64_t> contents_;
};

// The agreements of a series of pairs.
class Comparisons {
 public:
  using Pair = std::pair<const Record*, const Record*>;

  Comparisons() = default;
  Comparisons(const RuleFields& fields, std::span<const Pair> pairs, size_t threads);

  size_t size() const { return agreements_.size() / width_; }
  const Agreement* operator[](size_t pair) const { return &agreements_[pair * width_]; }

  void keep_if(FunctionRef<bool(size_t pair)> is_kept);

 private:
  size_t width_ = 1;
  std::vector<Agreement> agreements_;
};

using BlockRuleBits = uint64_t;  // a bit for each block rule

struct Survey {
  struct AnchorBlock {
    BlockKey key;
    float size;
  };
  struct Mate {
    uint32_t anchor;
    std::array<uint8_t, most_block_rules> shared;  // by rule: log2 of the least block that holds both, in eighths
  };

  // `sample` is a part of the spool's records, chosen by their content. All have their rarities set.
  Survey(const RuleFields& fields, std::span<const BlockRule> rules, RecordSpool& spool,
         std::span<const Record* const> sample, size_t threads);

  size_t records;
  std::vector<std::vector<AnchorBlock>> blocks;  // of each anchor

  std::vector<Mate> mates;  // pairs of an anchor and a record from its smallest blocks
  Comparisons likely;       // the same pairs

  std::vector<Comparisons> sharing;  // for each field, anchors with any one record that has their value
  Comparisons random;
};

inline constexpr uint8_t not_shared = UINT8_MAX;
inline uint8_t size_class(double size) { return static_cast<uint8_t>(std::min(8 * std::log2(size), not_shared - 1.0)); }

}  // namespace er::fuzzy
