#pragma once

#include <string>
#include <vector>

#include "base/load_guard.h"
#include "base/sorter.h"
#include "match/link_rule.h"
#include "match/stored_pairs.h"
#include "store/records.h"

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

// The pairs in the relation of an er.add_match_pairs rule. A run stores them before it matches, as it does records.
class GivenPairs {
 public:
  struct Stored {
    store::Counts counts;
    int64_t count_before = 0;
    std::vector<store::RecordNo> changed;  // the records of the pairs that came, went or changed
  };

  GivenPairs(const store::View& view, const catalog::MatchRule& rule);

  // Fails as reading the relation would, if it lacks a column or may not be read.
  static void check(const std::string& relation);

  const LoadCounts& counts() const { return counts_; }
  Stored store(store::Output& output);

  // Fails if the relation looks broken.
  void guard(const Stored& stored);

 private:
  const store::View& view_;
  const catalog::MatchRule& rule_;
  Sorter pairs_;  // by their records, and then by descending score
  LoadCounts counts_;
};

}  // namespace er::match
