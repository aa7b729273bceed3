#pragma once

#include <memory>
#include <vector>

#include "match/fuzzy/rule.h"
#include "match/key_rule.h"
#include "match/pair_rule.h"

namespace er::match {

// A ruleset's rules, compiled.
class Matcher {
 public:
  Matcher(store::Batch& batch, store::ConfigRows rules);

  const store::ConfigRows& config() const { return config_; }

  // All rules, in the order in which their links are taken, and those of them that are of one kind.
  const std::vector<std::unique_ptr<LinkRule>>& rules() const { return rules_; }
  template <typename Kind>
  std::vector<Kind*> rules_of() const {
    std::vector<Kind*> found;
    for (const auto& rule : rules_) {
      if (auto* of_kind = dynamic_cast<Kind*>(rule.get())) found.push_back(of_kind);
    }
    return found;
  }

  // For the start of a run, and not of a steward's call: reads outside pairs, and trains the rules that have no model.
  // Records whose links that changes go into the batch's `work.to_match`.
  void refresh(store::Scope& scope, std::span<const std::string> skip_guard) const;

  // Of all that the links depend on, but the records.
  std::string stamp() const;

 private:
  store::Batch& batch_;
  store::ConfigRows config_;
  std::vector<std::unique_ptr<LinkRule>> rules_;
};

}  // namespace er::match
