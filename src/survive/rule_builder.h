// Puts rules together from their parts, which the parser hands over as it finishes each.
#pragma once

#include <string_view>
#include <vector>

#include "survive/rule_syntax.h"

namespace er::survive {

// Every `source` is a piece of the rules' text.
class RuleBuilder {
 public:
  explicit RuleBuilder(std::string_view text) : text_(text) {}

  void comment(std::string_view source) { comments_.push_back(source); }

  void literal_value(std::string_view source) { stack_.push_back(literal(source)); }
  void column_name(std::string_view source);
  void column(std::string_view source);
  void size_of(std::string_view source) { apply(syntax::ExpressionKind::size_of, source, 1); }
  void trim(std::string_view source) { apply(syntax::ExpressionKind::trim, source, 1); }
  void negative(std::string_view source);
  void arithmetic(std::string_view source);
  void compared(std::string_view source);
  void negated(std::string_view source);
  void and_also(std::string_view source) { connect(syntax::ExpressionKind::all, source); }
  void or_else(std::string_view source) { connect(syntax::ExpressionKind::any, source); }
  void condition(std::string_view source);

  void technique_name(std::string_view source);
  void argument(std::string_view source) { arguments_.push_back(source); }
  void technique(std::string_view source);

  void target_name(std::string_view source) { target_.columns.push_back(name(source)); }
  void target(std::string_view source);
  void including_missing(std::string_view /*source*/) { rule_.including_missing = true; }
  void rule(std::string_view source);

  void descend(const char* place);
  void ascend() { --depth_; }
  [[noreturn]] void fail(const char* place, std::string_view expected) const;

  std::vector<syntax::Rule> finish() { return std::move(rules_); }

 private:
  size_t offset(std::string_view source) const { return source.data() - text_.data(); }
  syntax::Name name(std::string_view source) const;
  syntax::Expression literal(std::string_view source) const;
  syntax::Expression pop();
  syntax::Expression pop_condition(const char* end);
  void apply(syntax::ExpressionKind kind, std::string_view source, size_t operand_count);
  void connect(syntax::ExpressionKind kind, std::string_view source);

  std::string_view text_;
  size_t depth_ = 0;
  std::vector<std::string_view> comments_;
  std::vector<syntax::Expression> stack_;
  size_t technique_ = 0;
  std::vector<std::string_view> arguments_;
  syntax::Target target_;
  syntax::Rule rule_;
  std::vector<syntax::Rule> rules_;
};

}  // namespace er::survive
