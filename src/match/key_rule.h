#pragma once

#include "match/link_rule.h"
#include "pg/canonical.h"

namespace er::match {

// er.add_match_rule: links the records that are equal on some expressions.
class KeyRule final : public LinkRule {
 public:
  KeyRule(const store::ConfigRow& config, const store::Dataset& dataset);

  void keys(pg::RowView record, std::vector<Hash128>& keys) override;
  size_t most_shared() const override { return most_shared_; }
  std::string key_text(pg::RowView record, const Hash128& key) override;
  bool may_link(pg::RowView a, pg::RowView b) override { return condition_.holds(a, b); }
  void link(store::Scope& scope, Buckets& buckets, IsCommon is_common, LinkSink& sink) override;

 private:
  void raise_doubts(store::Scope& scope, std::span<const Node> bucket, LinkSink& sink);

  pg::Expressions parts_;
  std::vector<pg::Canonical> canonical_;
  PairCondition condition_;
  bool is_for_review_;
  bool is_case_sensitive_;
  size_t most_shared_;
  uint64_t seed_;
  std::string bytes_;
};

}  // namespace er::match
