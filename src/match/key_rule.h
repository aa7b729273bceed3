#pragma once

#include "base/spool.h"
#include "match/link_rule.h"
#include "pg/canonical.h"

namespace er::match {

// er.add_match_rule: links the records that are equal on some expressions.
class KeyRule final : public KeyedRule {
 public:
  KeyRule(Workspace& workspace, const catalog::MatchRule& config, const catalog::Dataset& dataset);

  size_t most_shared() const override { return most_shared_; }
  std::string key_text(pg::RowView record, const Hash128& key) override;
  bool may_link(pg::RowView a, pg::RowView b) override { return condition_.holds(a, b); }

  // Takes two or more nodes that share a key, in ascending order.
  void add_block(std::span<const Node> nodes);
  void link(store::Scope& scope, LinkSink& sink) override;

 private:
  void append_keys(pg::RowView record, std::vector<Hash128>& keys) override;
  void for_each_block(FunctionRef<void(std::vector<Node>&)> visit);
  void raise_doubts(store::Scope& scope, LinkSink& sink);

  pg::Expressions parts_;
  std::vector<pg::Canonical> canonical_;
  PairCondition condition_;
  bool is_for_review_;
  bool is_case_sensitive_;
  size_t most_shared_;
  std::optional<Spool<Node>> blocks_;  // each ends with no_node; gone once they are linked
  std::string bytes_;
};

}  // namespace er::match
