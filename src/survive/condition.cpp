#include "survive/narrowing.h"

namespace er::survive {
namespace {

using syntax::Expression;
using syntax::ExpressionKind;
using Test = std::function<bool(const ComparedRecords&)>;

// One side of a comparison. It gives its value as a key for the comparison's pg::ValueOrder.
class ComparedSide {
 public:
  ComparedSide(Operand operand, const Expression& source)
      : evaluate_(std::move(operand.evaluate)), follows_best_(!source.mentions(ExpressionKind::current_column)) {}

  // A side that reads only the best record is computed once for each best record, as its text may be long.
  Outcome key(const ComparedRecords& records, const pg::ValueOrder& order) {
    if (follows_best_ && known_for_ == records.best_number) return known_;
    Outcome outcome = evaluate_(records);
    if (outcome.missing == 0) outcome.value = order.key(outcome.value);
    known_for_ = records.best_number;
    return known_ = outcome;
  }

 private:
  std::function<Outcome(const ComparedRecords&)> evaluate_;
  bool follows_best_;
  uint64_t known_for_ = 0;
  Outcome known_;
};

class Comparison {
 public:
  Comparison(const Expression& source, std::pair<Operand, Operand> sides, const RuleContext& context)
      : kind_(source.kind),
        order_(sides.first.type),
        left_(std::move(sides.first), source.operands[0]),
        right_(std::move(sides.second), source.operands[1]),
        mentions_best_(source.mentions(ExpressionKind::best_column)) {
    if (!is_equality()) find_needed_columns(source, context);
  }

  bool operator()(const ComparedRecords& records) {
    for (const Subject& column : needed_) {
      if (!column.is_in(*records.current)) return false;
    }
    if (mentions_best_ && records.best == nullptr) return true;
    const Outcome left = left_.key(records, order_);
    const Outcome right = right_.key(records, order_);
    const int missing = left.missing | right.missing;
    if (is_equality()) {
      const bool equal = missing != 0 ? left.missing != 0 && right.missing != 0 : order_.equal(left.value, right.value);
      return equal == (kind_ == ExpressionKind::equal);
    }
    if ((missing & Outcome::current_missing) != 0) return false;
    return (missing & Outcome::best_missing) != 0 || holds(order_.compare(left.value, right.value));
  }

 private:
  bool is_equality() const { return kind_ == ExpressionKind::equal || kind_ == ExpressionKind::not_equal; }

  bool holds(int order) const {
    if (order == 0) return kind_ == ExpressionKind::less_or_equal || kind_ == ExpressionKind::greater_or_equal;
    return (order < 0) == (kind_ == ExpressionKind::less || kind_ == ExpressionKind::less_or_equal);
  }

  // Lists the columns that the current record must have. A record that lacks one fails, even if it is the first.
  void find_needed_columns(const Expression& source, const RuleContext& context) {
    if (source.kind == ExpressionKind::size_of) return;
    if (source.kind == ExpressionKind::current_column)
      needed_.emplace_back(context.columns, context.find({source.text, source.at}));
    for (const Expression& operand : source.operands) find_needed_columns(operand, context);
  }

  ExpressionKind kind_;
  pg::ValueOrder order_;
  ComparedSide left_;
  ComparedSide right_;
  bool mentions_best_;
  std::vector<Subject> needed_;
};

Test compile_test(const Expression& condition, RuleContext& context) {
  if (condition.kind != ExpressionKind::all && condition.kind != ExpressionKind::any) {
    return Comparison(condition, compile_sides(condition, context), context);
  }
  std::vector<Test> parts;
  parts.reserve(condition.operands.size());
  for (const Expression& part : condition.operands) parts.push_back(compile_test(part, context));
  return [parts = std::move(parts), decisive = condition.kind == ExpressionKind::any](const ComparedRecords& records) {
    for (const Test& part : parts) {
      if (part(records) == decisive) return decisive;
    }
    return !decisive;
  };
}

class Condition final : public Narrowing {
 public:
  Condition(const Expression& source, RuleContext& context)
      : test_(compile_test(source, context)), walks_(source.mentions(ExpressionKind::best_column)) {}

  bool only_ranks() const override { return false; }

  size_t narrow(Group& group, Candidates all) override {
    return group.narrow_in_blocks(all, [this](std::span<pg::RowView> rows, Candidates candidates, bool has_leader) {
      return narrow_block(rows, candidates, has_leader);
    });
  }

 private:
  size_t narrow_block(std::span<pg::RowView> rows, Candidates candidates, bool has_leader) {
    records_.best = nullptr;
    ++records_.best_number;
    size_t kept = 0;
    for (const uint32_t record : candidates) {
      check_interrupts();
      records_.current = &rows[record];
      const bool has_passed_before = has_leader && record == 0;
      if (!has_passed_before && !test_(records_)) continue;
      candidates[kept++] = record;
      if (walks_) {
        records_.best = records_.current;
        ++records_.best_number;
      }
    }
    if (!walks_ || kept == 0) return kept;
    candidates[0] = candidates[kept - 1];
    return 1;
  }

  Test test_;
  bool walks_;  // it compares each record with the best so far, and keeps only the last best
  ComparedRecords records_;
};

}  // namespace

std::unique_ptr<Narrowing> compile_condition(const Expression& condition, RuleContext& context) {
  return std::make_unique<Condition>(condition, context);
}

}  // namespace er::survive
