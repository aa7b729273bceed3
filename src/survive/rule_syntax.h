// Survivorship rules as they were written. Every `at` is a byte offset into their text.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace er::survive {

inline constexpr size_t most_rule_bytes = 100'000;
inline constexpr size_t most_rule_depth = 100;

struct RuleError : Error {
  RuleError(size_t at, const char* sqlstate, std::string message, std::string hint)
      : Error(sqlstate, std::move(message), std::move(hint)), at(at) {}

  size_t at;
};

namespace syntax {

struct ColumnName {
  std::string text;
  size_t at = 0;
};

// NOT and the minus sign have no kind: the parser inverts the comparisons under NOT, and multiplies by -1.
enum class ExpressionKind {
  number,
  text,
  current_column,
  best_column,
  size_of,
  trim,
  arithmetic,
  equal,  // this and the kinds after it are conditions
  not_equal,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  all,
  any,
};

struct Expression {
  ExpressionKind kind = ExpressionKind::text;
  size_t at = 0;
  std::string text{};  // a literal, a column's name or an arithmetic operator
  std::vector<Expression> operands{};
  size_t depth = 0;

  bool is_literal() const { return kind == ExpressionKind::number || kind == ExpressionKind::text; }
  bool is_condition() const { return kind >= ExpressionKind::equal; }
  bool mentions(ExpressionKind wanted) const;
};

enum class Technique {
  condition,
  longest,
  shortest,
  most_frequent,
  most_frequent_nonblank,
  equals,
  not_equals,
  greater_than,
  less_than,
  max,
  min,
  prefer,
  most_complete,
  most_trusted,
  at_least_one,
};

struct RuleStep {
  Technique technique = Technique::condition;
  size_t at = 0;
  std::optional<ColumnName> column{};
  std::vector<Expression> arguments{};  // a technique's literals, or the condition
};

struct RuleTarget {
  std::vector<ColumnName> columns{};  // none for *
  bool parenthesised = false;
};

struct ParsedRule {
  std::vector<RuleTarget> targets;
  bool including_missing = false;
  std::vector<RuleStep> steps;
  std::string text;
};

}  // namespace syntax

// The text may be in any encoding whose bytes below 128 are always ASCII, as all of the server's are.
std::vector<syntax::ParsedRule> parse_rules(std::string_view text);

}  // namespace er::survive
