#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "match/common_keys.h"
#include "match/key_index.h"
#include "match/matcher.h"

namespace er::match {

// Brings into a scope the records that its own may link with. It writes nothing: what it finds out about keys is
// returned, and the caller must put that into the index or the common keys before the next call.
class Neighbours {
 public:
  // `changed` is sorted, and gathered already.
  Neighbours(const Matcher& matcher, store::Scope& scope, KeyIndex& index, CommonKeys& common,
             std::span<const store::RecordNo> changed);

  // Visits the keys of the changed records that the index lacks.
  void find_new_keys(FunctionRef<void(const Hash128&, store::RecordNo)> visit);

  // The common keys whose counts this batch has changed. Gathers the holders of those that are no longer common.
  std::vector<CommonKey> recount_common_keys(int64_t batch_id);

  // Returns the record's keys that have just become common.
  std::vector<CommonKey> gather_around(pg::RowView record);

 private:
  struct KeyHash {
    size_t operator()(const Hash128& key) const { return key.low; }
  };

  std::vector<store::RecordNo> holders_of(KeyedRule& rule, const Hash128& key);
  bool may_bring_more(const KeyedRule& rule, const Hash128& key);

  store::Scope& scope_;
  KeyIndex& index_;
  CommonKeys& common_;
  std::span<const store::RecordNo> changed_;
  std::vector<KeyedRule*> keyed_rules_;
  std::vector<Partners*> partners_;
  boost::unordered_flat_map<Hash128, std::vector<store::RecordNo>, KeyHash> ungathered_;  // holders of each key seen
};

}  // namespace er::match
