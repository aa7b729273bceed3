// The values inside a condition, compiled.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "pg/row.h"
#include "survive/rule_context.h"

namespace er::survive {

// The records that a condition sees.
struct ComparedRecords {
  const pg::RowView* current = nullptr;
  const pg::RowView* best = nullptr;
  uint64_t best_number = 0;  // changes whenever `best` does, so that what was computed from it can be kept
};

struct Outcome {
  // Why there is no value. More than one may hold.
  static constexpr uint8_t current_missing = 1;
  static constexpr uint8_t best_missing = 2;
  static constexpr uint8_t blank_literal = 4;

  Datum value = 0;
  uint8_t missing = 0;
};

struct Operand {
  pg::Column type;  // never a domain
  std::function<Outcome(const ComparedRecords&)> evaluate;
};

// The two sides of a comparison, in one type and collation.
std::pair<Operand, Operand> compile_sides(const syntax::Expression& comparison, RuleContext& context);

}  // namespace er::survive
