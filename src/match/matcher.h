#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "match/common_keys.h"
#include "match/conflict_rules.h"
#include "match/key_index.h"
#include "match/link_rule.h"

namespace er::match {

using LinkRules = std::vector<std::unique_ptr<LinkRule>>;

// A ruleset's rules, compiled, in the order in which their links are taken.
LinkRules compile_link_rules(store::Batch& batch, store::ConfigRows rules);

// Runs the enabled ruleset over a scope. A batch calls its methods in the order in which they stand.
class Matcher {
 public:
  Matcher(store::Batch& batch, store::Scope& scope);

  const LinkRules& rules() const { return rules_; }

  void refresh(std::span<const std::string> skip_guard);

  // Of all that the links depend on, but the records.
  std::string stamp() const;
  bool has_intact_index() { return index().is_intact(); }

  // Whether the neighbourhood of a change can be found. `changed_earlier`: records changed in an earlier batch.
  bool can_gather(bool changed_earlier);

  // Takes in the keys of the records that changed, which must be sorted and gathered. May gather more.
  void note_changes(std::span<const store::RecordNo> records);
  void gather_neighbours(pg::RowView record);

  void visit(Node node, pg::RowView record);
  std::vector<std::vector<uint32_t>> conflict_values() { return conflicts_.number_values(scope_.size()); }

  // With everything in scope, this also counts the common keys, and builds the index again if it must.
  void fill_buckets(bool rebuilds_index);
  void link(size_t rule, LinkSink& sink);

 private:
  struct KeyHash {
    size_t operator()(const Hash128& key) const { return key.low; }
  };

  KeyIndex& index();
  std::span<const Hash128> keys_of(size_t rule, pg::RowView record);
  std::vector<store::RecordNo> holders_of(size_t rule, const Hash128& key);
  std::vector<store::RecordNo> open_bucket(size_t rule, const Hash128& key, pg::RowView holder);
  bool admit(size_t rule, const Hash128& key, store::RecordNo holder, size_t holder_count);
  void recount_common_keys(std::span<const store::RecordNo> records);

  store::Batch& batch_;
  store::Scope& scope_;
  store::ConfigRows config_;
  LinkRules rules_;
  ConflictRules conflicts_;
  CommonKeys common_;
  pg::Arena memory_;
  pg::Arena key_memory_;
  std::optional<KeyIndex> index_;
  std::vector<Hash128> keys_;
  std::span<const store::RecordNo> changed_;
  boost::unordered_flat_map<Hash128, std::vector<store::RecordNo>, KeyHash> ungathered_;  // of each opened bucket
  std::unique_ptr<Sorter> nodes_by_key_;
  std::vector<std::unique_ptr<Buckets>> buckets_;
};

}  // namespace er::match
