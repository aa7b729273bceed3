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
  Matcher(const store::View& view, catalog::MatchRules rules);

  const catalog::MatchRules& config() const { return config_; }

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

  // A stamp of everything that the links depend on, apart from the records.
  std::string stamp() const;

 private:
  const store::View& view_;
  catalog::MatchRules config_;
  std::vector<std::unique_ptr<LinkRule>> rules_;
};

// Notes that the stored clusters reflect the configured rules, and drops the pairs and models that no rule has any
// more.
void put_rules_into_effect(const store::View& view, store::Output& output);

}  // namespace er::match
