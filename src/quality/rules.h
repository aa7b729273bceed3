// Cleansers and checks, as they are configured today and as the stored data reflects them.
#pragma once

#include <string>
#include <vector>

#include "store/output.h"

namespace er::quality {

using Rule = catalog::QualityRule;
using Phase = Rule::Phase;

class Rules {
 public:
  static Rules configured(const catalog::Configuration& config) { return Rules(config.configured.quality); }

  // As of the start of the batch.
  static Rules in_effect(const catalog::Configuration& config) { return Rules(config.in_effect.quality); }
  void put_into_effect(const store::View& view, store::Output& output, Phase phase) const;

  // Cleansers in the order of adding, then checks.
  const std::vector<Rule>& all() const { return rules_; }
  bool empty() const { return rules_.empty(); }

  Rules where(FunctionRef<bool(const Rule&)> is_wanted) const;
  Rules of(Phase phase) const;
  Rules of(Phase phase, const catalog::Dataset& dataset) const;
  Rules cleansers() const;
  Rules checks() const;

  // These rules, with the given suites replaced by those of `newer`.
  Rules with_suites_of(const Rules& newer, const std::vector<std::string>& suites) const;

  // Stands for what they do to a row. It is empty if there are no rules.
  std::string stamp() const;

 private:
  explicit Rules(std::vector<Rule> rules);

  std::vector<Rule> rules_;
};

}  // namespace er::quality
