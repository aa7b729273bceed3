#include "pg/row.h"
#include "survive/operand.h"
#include "survive/step.h"

namespace er::survive {
namespace {

using syntax::Expression;
using syntax::Kind;
using Test = std::function<bool(const Records&)>;

// One side of a comparison, as a key of their order.
class Side {
 public:
  Side(Operand operand, const Expression& source)
      : evaluate_(std::move(operand.evaluate)), follows_best_(!source.mentions(Kind::current_column)) {}

  // What does not depend on the current record is worked out once for each best, however long a text that is.
  Outcome key(const Records& records, const pg::ValueOrder& order) {
    if (follows_best_ && known_for_ == records.best_number) return known_;
    Outcome outcome = evaluate_(records);
    if (outcome.missing == 0) outcome.value = order.key(outcome.value);
    known_for_ = records.best_number;
    return known_ = outcome;
  }

 private:
  std::function<Outcome(const Records&)> evaluate_;
  bool follows_best_;
  uint64_t known_for_ = 0;
  Outcome known_;
};

class Comparison {
 public:
  Comparison(const Expression& source, std::pair<Operand, Operand> sides, const Scope& scope)
      : kind_(source.kind),
        order_(sides.first.type),
        left_(std::move(sides.first), source.operands[0]),
        right_(std::move(sides.second), source.operands[1]),
        mentions_best_(source.mentions(Kind::best_column)) {
    if (!is_equality()) find_needed_columns(source, scope);
  }

  bool operator()(const Records& records) {
    for (const Subject& column : needed_) {
      if (!column.is_in(*records.current)) return false;
    }
    if (mentions_best_ && records.best == nullptr) return true;
    const Outcome left = left_.key(records, order_);
    const Outcome right = right_.key(records, order_);
    const int missing = left.missing | right.missing;
    if (is_equality()) {
      const bool equal = missing != 0 ? left.missing != 0 && right.missing != 0 : order_.equal(left.value, right.value);
      return equal == (kind_ == Kind::equal);
    }
    if ((missing & Outcome::current_missing) != 0) return false;
    return (missing & Outcome::best_missing) != 0 || holds(order_.compare(left.value, right.value));
  }

 private:
  bool is_equality() const { return kind_ == Kind::equal || kind_ == Kind::not_equal; }

  bool holds(int order) const {
    if (order == 0) return kind_ == Kind::less_or_equal || kind_ == Kind::greater_or_equal;
    return (order < 0) == (kind_ == Kind::less || kind_ == Kind::less_or_equal);
  }

  // The columns without which the current record's side is missing. That counts even while there is no best.
  void find_needed_columns(const Expression& source, const Scope& scope) {
    if (source.kind == Kind::size_of) return;
    if (source.kind == Kind::current_column) needed_.emplace_back(scope.columns, scope.find({source.text, source.at}));
    for (const Expression& operand : source.operands) find_needed_columns(operand, scope);
  }

  Kind kind_;
  pg::ValueOrder order_;
  Side left_;
  Side right_;
  bool mentions_best_;
  std::vector<Subject> needed_;
};

Test compile_test(const Expression& condition, Scope& scope) {
  if (condition.kind != Kind::all && condition.kind != Kind::any) {
    return Comparison(condition, compile_sides(condition, scope), scope);
  }
  std::vector<Test> parts;
  parts.reserve(condition.operands.size());
  for (const Expression& part : condition.operands) parts.push_back(compile_test(part, scope));
  return [parts = std::move(parts), decisive = condition.kind == Kind::any](const Records& records) {
    for (const Test& part : parts) {
      if (part(records) == decisive) return decisive;
    }
    return !decisive;
  };
}

class Condition final : public Step {
 public:
  Condition(const Expression& source, Scope& scope)
      : test_(compile_test(source, scope)), walks_(source.mentions(Kind::best_column)) {}

  bool only_ranks() const override { return false; }

  size_t narrow(const Group& group, Candidates candidates) override {
    records_.best = nullptr;
    ++records_.best_number;
    const size_t kept = keep_if(candidates, [&](uint32_t record) {
      records_.current = &group.records[record];
      if (!test_(records_)) return false;
      if (walks_) {
        records_.best = records_.current;
        ++records_.best_number;
      }
      return true;
    });
    if (!walks_ || kept == 0) return kept;
    candidates[0] = candidates[kept - 1];
    return 1;
  }

 private:
  Test test_;
  bool walks_;
  Records records_;
};

}  // namespace

std::unique_ptr<Step> compile_condition(const Expression& condition, Scope& scope) {
  return std::make_unique<Condition>(condition, scope);
}

}  // namespace er::survive
