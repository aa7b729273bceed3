#pragma once

#include <vector>

#include "match/common_keys.h"
#include "match/key_index.h"
#include "match/matcher.h"

namespace er::match {

// What sorting a scope's records by their keys has found.
struct Blocking {
  std::vector<std::vector<uint32_t>> conflict_values;  // as ConflictRules numbers them
  std::vector<CommonKey> common_keys;                  // counted only with everything in scope
};

// Seals the scope, with everything or with what it has gathered, and hands each rule the blocks of records that share
// a key, after which the rules can link. Every key goes to `index_to_rebuild`, if there is one.
Blocking form_blocks(store::Batch& batch, const Matcher& matcher, store::Scope& scope, bool takes_everything,
                     CommonKeys& common, KeyIndex* index_to_rebuild);

}  // namespace er::match
