#pragma once

#include "match/link_rule.h"
#include "match/stored_pairs.h"

namespace er::match {

// er.add_match_pairs: links the pairs that another matcher has given, as GivenPairs has stored them.
class PairRule final : public LinkRule, public Partners {
 public:
  PairRule(const store::View& view, const catalog::MatchRule& config);

  void link(store::Scope& scope, LinkSink& sink) override;

 private:
  PairCondition condition_;
  double merge_at_;
};

}  // namespace er::match
