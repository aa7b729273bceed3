#pragma once

#include "match/link_rule.h"
#include "match/stored_pairs.h"

namespace er::match {

// er.add_match_pairs: links the pairs in a relation that another matcher fills.
class PairRule final : public LinkRule, public Partners {
 public:
  PairRule(store::Batch& batch, const store::ConfigRow& config);

  // Fails if the relation lacks a column.
  static std::string query_of(const std::string& name);
  static pg::ResultTypes query_types() { return {TEXTOID, TEXTOID, TEXTOID, TEXTOID, FLOAT8OID}; }

  // Reads the relation, and stores the pairs that differ.
  void refresh(store::Scope& scope, bool skips_guard);
  void link(store::Scope& scope, LinkSink& sink) override;

 private:
  store::Batch& batch_;
  store::ConfigRow config_;
  PairCondition condition_;
  double merge_at_;
};

}  // namespace er::match
