// Scores the pairs of records that share a block, each pair once.
#pragma once

#include <span>

#include "match/fuzzy/model.h"
#include "match/fuzzy/record_spool.h"

namespace er::fuzzy {

struct ScoredPair {
  uint32_t a;
  uint32_t b;
  uint32_t content_a;  // a part of the record's content hash
  uint32_t content_b;
  float bits;
};

struct PairSink {
  FunctionRef<void(std::span<ScoredPair>)> pairs;  // those that reach the model's review_at

  // Each block, in the order of the keys, with the ids of its records. Returns whether to score it.
  FunctionRef<bool(BlockKey key, std::span<const uint32_t> ids)> block;

  // Records with the same values, perhaps more than once. The first is scored for all of them, with itself too.
  FunctionRef<void(std::span<const uint32_t> ids)> copies;
};

// Never scores a block that is over the model's max_block.
void score_pairs(const Model& model, RecordSpool& records, Workspace& workspace, const PairSink& sink);

}  // namespace er::fuzzy
