// The steps of a rule, compiled. Each narrows the records that are still in the running.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "pg/value_order.h"
#include "survive/group.h"
#include "survive/rule_syntax.h"
#include "survive/subject.h"
#include "survive/survivor.h"

namespace er::survive {

// What the parts of a set of rules share while they are compiled.
struct RuleContext {
  const pg::Columns& columns;
  const std::vector<bool>& targets;
  const KeepTrusted& keep_trusted;

  bool is_target(size_t column) const { return column < targets.size() && targets[column]; }

  // The position of a column. If there is none, the error suggests the nearest name.
  size_t find(const syntax::ColumnName& name) const;
};

// Runs `work`. If the server refuses a literal or a type, the error points to position `at` of the rules.
void placed(size_t at, const char* hint, FunctionRef<void()> work);

// The literal as a value of the type, read as that type reads text.
Datum read_literal(const syntax::Expression& literal, Oid type);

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

class Narrowing {
 public:
  virtual ~Narrowing() = default;

  // Moves the candidates that stay to the front, in order, and returns their number.
  virtual size_t narrow(Group& group, Candidates candidates) = 0;

  // A step that only ranks always keeps a candidate, so it need not be asked about a single one.
  virtual bool only_ranks() const { return true; }
};

std::unique_ptr<Narrowing> compile_condition(const syntax::Expression& condition, RuleContext& context);

std::unique_ptr<Narrowing> by_frequency(const Subject& subject, bool counts_missing);

// `target` holds the columns that the rule chooses together.
std::unique_ptr<Narrowing> compile_technique(const syntax::RuleStep& step, std::span<const size_t> target,
                                             bool parenthesised, RuleContext& context);

}  // namespace er::survive
