#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "match/common_keys.h"
#include "match/key_index.h"
#include "match/matcher.h"

namespace er::match {

// Brings into a scope the records that its own may link with. What it learns about common keys, it notes in `common`.
class Neighbours {
 public:
  // `changed` is sorted, and gathered already.
  Neighbours(const Matcher& matcher, store::Scope& scope, KeyIndex& index, CommonKeys& common,
             std::span<const store::RecordNo> changed);

  // The entries for the changed records' keys that the index lacks, sorted.
  const std::vector<KeyIndex::Entry>& new_keys() const { return new_keys_; }

  void gather_around(pg::RowView record);

 private:
  struct KeyHash {
    size_t operator()(const Hash128& key) const { return key.low; }
  };

  void find_new_keys();
  void recount_common_keys();
  std::vector<store::RecordNo> holders_of(KeyedRule& rule, const Hash128& key);
  bool may_bring_more(const KeyedRule& rule, const Hash128& key);

  store::Scope& scope_;
  KeyIndex& index_;
  CommonKeys& common_;
  std::span<const store::RecordNo> changed_;
  std::vector<KeyedRule*> keyed_rules_;
  std::vector<Partners*> partners_;
  std::vector<KeyIndex::Entry> new_keys_;
  boost::unordered_flat_map<Hash128, std::vector<store::RecordNo>, KeyHash> ungathered_;  // holders of each key seen
};

}  // namespace er::match
