#pragma once

#include <memory>
#include <vector>

#include "pg/expression.h"
#include "quality/rules.h"
#include "store/row_rules.h"

namespace er::quality {

// One dataset's cleansers and checks in one phase, ready to run on blocks of rows.
class CompiledRules : public store::RowRules {
 public:
  // Null if the dataset has no rule in that phase.
  static std::unique_ptr<CompiledRules> of(const Rules& rules, Phase phase, const catalog::Dataset& dataset);

  CompiledRules(const Rules& rules, Phase phase, const catalog::Dataset& dataset);

  void apply(std::span<store::CheckedRow* const> rows) override;

 private:
  struct Step {
    Rule rule;
    size_t attribute = 0;
    std::unique_ptr<pg::Expressions> expression = {};
    std::unique_ptr<pg::Expressions> applies_when = {};
  };

  static void run(Step& step, store::CheckedRow& row);

  std::vector<Step> steps_;
  Phase phase_;
};

}  // namespace er::quality
