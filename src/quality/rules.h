// Cleansers and checks, as they are configured today and as the stored data reflects them.
#pragma once

#include <string>
#include <vector>

#include "store/batch.h"

namespace er::quality {

enum class Phase { source, golden };

struct Rule {
  explicit Rule(const store::ConfigRow& row);

  bool is_cleanser() const { return !attribute.empty(); }

  std::string name;
  int64_t position;
  std::string suite;
  Phase phase;
  std::string dataset;
  std::string attribute;
  std::string expression;
  std::string applies_when;
  bool rejects;
  std::string message;
  double downgrade;
};

class Rules {
 public:
  static Rules configured(const store::Entity& entity) { return Rules(entity.config("er_quality_rules")); }

  // As of the start of the batch.
  static Rules in_effect(const store::Entity& entity) { return Rules(entity.config("er_rules_in_effect")); }
  void put_into_effect(store::Batch& batch, Phase phase) const;

  // Cleansers in the order of adding, then checks.
  const std::vector<Rule>& all() const { return rules_; }
  bool empty() const { return rules_.empty(); }

  Rules where(FunctionRef<bool(const Rule&)> is_wanted) const;
  Rules of(Phase phase) const;
  Rules of(Phase phase, const store::Dataset& dataset) const;
  Rules cleansers() const;
  Rules checks() const;

  // These, but for the given suites as `newer` has them.
  Rules with_suites_of(const Rules& newer, const std::vector<std::string>& suites) const;

  // Stands for what they do to a row. It is empty if there are no rules.
  std::string stamp() const;

 private:
  explicit Rules(const store::ConfigRows& rows);
  void sort();

  std::vector<Rule> rules_;
};

}  // namespace er::quality
