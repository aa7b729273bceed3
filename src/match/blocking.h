#pragma once

#include <vector>

#include "match/common_keys.h"
#include "match/key_index.h"
#include "match/matcher.h"

namespace er::match {

// What sorting a scope's records by their keys has found.
struct Blocking {
  std::vector<std::vector<uint32_t>> conflict_values;  // as ConflictRules numbers them
  KeyIndex::Content all_keys;
};

enum class Extent { gathered, everything, everything_and_list_keys };

// Seals the scope, and hands each rule the blocks of records that share a key, after which the rules can link.
// With everything in scope, it counts the common keys anew.
Blocking form_blocks(const store::View& view, const Matcher& matcher, store::Scope& scope, Extent extent,
                     CommonKeys& common);

}  // namespace er::match
