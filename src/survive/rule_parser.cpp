#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "survive/rule_grammar.h"
#include "survive/rule_syntax.h"

namespace er::survive {
namespace {

namespace pegtl = tao::pegtl;
using syntax::Expression;
using syntax::ExpressionKind;
using syntax::Technique;

enum class Takes { nothing, column, column_and_value, column_and_values };  // the column may be left out

struct Signature {
  std::string_view name;
  Technique technique;
  Takes takes;
};

constexpr auto signatures = std::to_array<Signature>({
    {"longest", Technique::longest, Takes::column},
    {"shortest", Technique::shortest, Takes::column},
    {"most_frequent", Technique::most_frequent, Takes::column},
    {"frequency", Technique::most_frequent, Takes::column},
    {"most_frequent_nonblank", Technique::most_frequent_nonblank, Takes::column},
    {"equals", Technique::equals, Takes::column_and_value},
    {"not_equals", Technique::not_equals, Takes::column_and_value},
    {"greater_than", Technique::greater_than, Takes::column_and_value},
    {"less_than", Technique::less_than, Takes::column_and_value},
    {"max", Technique::max, Takes::column},
    {"min", Technique::min, Takes::column},
    {"latest", Technique::max, Takes::column},
    {"earliest", Technique::min, Takes::column},
    {"prefer", Technique::prefer, Takes::column_and_values},
    {"most_complete", Technique::most_complete, Takes::nothing},
    {"most_trusted", Technique::most_trusted, Takes::column},
    {"at_least_one", Technique::at_least_one, Takes::nothing},
});

std::string usage(const Signature& signature) {
  const std::string_view name = signature.name;
  switch (signature.takes) {
    case Takes::nothing:
      return std::string(name);
    case Takes::column:
      return concat(name, " or ", name, "(column)");
    case Takes::column_and_value:
      return concat(name, "('value') or ", name, "(column, 'value')");
    default:
      return concat(name, "(column, 'first', 'second', ...)");
  }
}

constexpr std::string_view white_space = " \t\n\v\f\r";

std::string lower(std::string_view source) {
  std::string result(source);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

bool is_quoted(std::string_view source) { return source.front() == '"' || source.front() == '\''; }
bool is_number(std::string_view source) { return source.find_first_of("0123456789.+-") == 0; }
bool is_truth(std::string_view source) { return lower(source) == "true" || lower(source) == "false"; }
bool is_literal(std::string_view source) { return is_quoted(source) || is_number(source) || is_truth(source); }
bool is_name(std::string_view source) { return source.front() == '"' || !is_literal(source); }

// Without its quotes, or else in lower case.
std::string content(std::string_view source) {
  if (!is_quoted(source)) return lower(source);
  std::string result;
  for (size_t i = 1; i + 1 < source.size(); i += source[i] == source.front() ? 2 : 1) result += source[i];
  return result;
}

void negate(Expression& condition) {
  constexpr std::pair<ExpressionKind, ExpressionKind> opposites[] = {
      {ExpressionKind::equal, ExpressionKind::not_equal},
      {ExpressionKind::less, ExpressionKind::greater_or_equal},
      {ExpressionKind::greater, ExpressionKind::less_or_equal},
      {ExpressionKind::all, ExpressionKind::any}};
  if (!condition.is_condition()) return;
  for (const auto& [one, other] : opposites) {
    if (condition.kind != one && condition.kind != other) continue;
    condition.kind = condition.kind == one ? other : one;
    break;
  }
  for (Expression& operand : condition.operands) negate(operand);
}

void check_depth(size_t depth, size_t at) {
  if (depth <= most_rule_depth) return;
  throw RuleError(at, sqlstate::program_limit_exceeded,
                  concat("the condition is nested more than ", most_rule_depth, " deep"),
                  "Work the value out in a column, and name that column in the rule.");
}

void adopt(Expression& parent, Expression child) {
  parent.depth = std::max(parent.depth, child.depth + 1);
  check_depth(parent.depth, parent.at);
  parent.operands.push_back(std::move(child));
}

const char* end_of(std::string_view source) { return source.data() + source.size(); }

// Puts rules together from their parts, which the parser hands over as it finishes each.
// Every `source` is a piece of the rules' text.
class RuleBuilder {
 public:
  explicit RuleBuilder(std::string_view text) : text_(text) {}

  void comment(std::string_view source) { comments_.push_back(source); }

  void literal_value(std::string_view source) { stack_.push_back(literal(source)); }

  void column_name(std::string_view source) {
    stack_.push_back({.kind = ExpressionKind::current_column, .at = offset(source), .text = content(source)});
  }

  void column(std::string_view source) {
    if (source.front() == 'b' || source.front() == 'B') stack_.back().kind = ExpressionKind::best_column;
  }

  void size_of(std::string_view source) { apply(ExpressionKind::size_of, source, 1); }
  void trim(std::string_view source) { apply(ExpressionKind::trim, source, 1); }

  void negative(std::string_view source) {
    if (Expression& operand = stack_.back(); operand.kind == ExpressionKind::number) {
      operand.text = operand.text.front() == '-' ? operand.text.substr(1) : concat("-", operand.text);
      return;
    }
    stack_.push_back({.kind = ExpressionKind::number, .at = offset(source), .text = "-1"});
    apply(ExpressionKind::arithmetic, source, 2);
    stack_.back().text = "*";
  }

  void arithmetic(std::string_view source) {
    apply(ExpressionKind::arithmetic, source, 2);
    stack_.back().text = source.substr(0, 1);
  }

  void compared(std::string_view source) {
    constexpr std::pair<std::string_view, ExpressionKind> comparators[] = {
        {"<=", ExpressionKind::less_or_equal}, {">=", ExpressionKind::greater_or_equal},
        {"<>", ExpressionKind::not_equal},     {"!=", ExpressionKind::not_equal},
        {"=", ExpressionKind::equal},          {"<", ExpressionKind::less},
        {">", ExpressionKind::greater}};
    const auto* found = std::find_if(std::begin(comparators), std::end(comparators),
                                     [&](const auto& comparator) { return source.starts_with(comparator.first); });
    apply(found->second, source, 2);
  }

  void negated(std::string_view source) {
    stack_.push_back(pop_condition(end_of(source)));
    negate(stack_.back());
  }

  void and_also(std::string_view source) { connect(ExpressionKind::all, source); }
  void or_else(std::string_view source) { connect(ExpressionKind::any, source); }

  void condition(std::string_view source) {
    syntax::RuleStep& step = rule_.steps.emplace_back(syntax::RuleStep{.at = offset(source)});
    if (stack_.back().kind == ExpressionKind::number && stack_.back().text == "1") {
      step.technique = Technique::at_least_one;
      pop();
    } else {
      step.arguments.push_back(pop_condition(end_of(source)));
    }
  }

  void technique_name(std::string_view source) {
    const std::string wanted = lower(source);
    std::vector<std::string> names;
    for (technique_ = 0; technique_ < signatures.size(); ++technique_) {
      if (signatures[technique_].name == wanted) return;
      names.emplace_back(signatures[technique_].name);
    }
    throw RuleError(offset(source), sqlstate::syntax_error,
                    concat("expected a technique or a condition, found ", quoted_name(source)),
                    concat(suggest(wanted, names, "techniques"), " A condition writes a column as c.name."));
  }

  void argument(std::string_view source) { arguments_.push_back(source); }

  void technique(std::string_view source) {
    const Signature& signature = signatures[technique_];
    const std::vector<std::string_view> given = std::exchange(arguments_, {});
    const auto refuse = [&](std::string_view place) {
      throw RuleError(offset(place), sqlstate::syntax_error, concat("expected ", usage(signature)),
                      "A column is a name, bare or in double quotes. A value is a number, or a text in quotes.");
    };
    const size_t least_values = signature.takes >= Takes::column_and_value ? 1 : 0;
    const size_t most_values = signature.takes == Takes::column_and_values ? given.size() : least_values;

    syntax::RuleStep& step =
        rule_.steps.emplace_back(syntax::RuleStep{.technique = signature.technique, .at = offset(source)});
    if (signature.takes != Takes::nothing && given.size() > least_values && is_name(given[0]))
      step.column = name(given[0]);
    for (size_t i = step.column ? 1 : 0; i < given.size(); ++i) {
      if (!is_literal(given[i]) || step.arguments.size() == most_values) refuse(given[i]);
      step.arguments.push_back(literal(given[i]));
    }
    if (step.arguments.size() < least_values) refuse(source);
  }

  void target_name(std::string_view source) { target_.columns.push_back(name(source)); }

  void target(std::string_view source) {
    target_.parenthesised = source.front() == '(';
    rule_.targets.push_back(std::exchange(target_, {}));
  }

  void including_missing(std::string_view /*source*/) { rule_.including_missing = true; }

  void rule(std::string_view source) {
    const char* from = source.data();
    for (const std::string_view comment : std::exchange(comments_, {})) {
      if (comment.data() < from) continue;
      rule_.text.append(from, comment.data());
      from = end_of(comment);
    }
    rule_.text.append(from, end_of(source));
    rule_.text.erase(rule_.text.find_last_not_of(white_space) + 1);
    rules_.push_back(std::exchange(rule_, {}));
  }

  void descend(const char* place) { check_depth(++depth_, place - text_.data()); }

  void ascend() { --depth_; }

  [[noreturn]] void fail(const char* place, std::string_view expected) const {
    const std::string_view rest = text_.substr(place - text_.data());
    const std::string_view word = rest.substr(0, std::max<size_t>(1, rest.find_first_of(" \t\n\v\f\r,;:()")));
    throw RuleError(offset(rest), sqlstate::syntax_error,
                    concat("expected ", expected, ", found ", rest.empty() ? "the end" : quoted_name(word)),
                    "Rules look like this: name: longest; (street, city): c.kind = 'home' THEN latest(updated_at)");
  }

  std::vector<syntax::ParsedRule> finish() { return std::move(rules_); }

 private:
  size_t offset(std::string_view source) const { return source.data() - text_.data(); }

  syntax::ColumnName name(std::string_view source) const { return {content(source), offset(source)}; }

  Expression literal(std::string_view source) const {
    return {.kind = is_number(source) ? ExpressionKind::number : ExpressionKind::text,
            .at = offset(source),
            .text = content(source)};
  }

  Expression pop() {
    Expression top = std::move(stack_.back());
    stack_.pop_back();
    return top;
  }

  Expression pop_condition(const char* end) {
    if (!stack_.back().is_condition()) fail(end, "a comparison: =, <>, <, <=, > or >=");
    return pop();
  }

  void apply(ExpressionKind kind, std::string_view source, size_t operand_count) {
    Expression result{.kind = kind, .at = offset(source)};
    for (size_t i = stack_.size() - operand_count; i < stack_.size(); ++i) {
      if (stack_[i].is_condition()) {
        throw RuleError(stack_[i].at, sqlstate::syntax_error, "expected a value, found a comparison",
                        "Join comparisons with AND or OR.");
      }
      adopt(result, std::move(stack_[i]));
    }
    stack_.resize(stack_.size() - operand_count);
    stack_.push_back(std::move(result));
  }

  void connect(ExpressionKind kind, std::string_view source) {
    Expression right = pop_condition(end_of(source));
    Expression left = pop_condition(source.data());
    if (left.kind == kind) {
      stack_.push_back(std::move(left));
    } else {
      stack_.push_back({.kind = kind, .at = offset(source)});
      adopt(stack_.back(), std::move(left));
    }
    adopt(stack_.back(), std::move(right));
  }

  std::string_view text_;
  size_t depth_ = 0;
  std::vector<std::string_view> comments_;
  std::vector<syntax::Expression> stack_;
  size_t technique_ = 0;
  std::vector<std::string_view> arguments_;
  syntax::RuleTarget target_;
  syntax::ParsedRule rule_;
  std::vector<syntax::ParsedRule> rules_;
};

template <void (RuleBuilder::*Part)(std::string_view)>
struct Build {
  template <typename Input>
  static void apply(const Input& input, RuleBuilder& builder) {
    (builder.*Part)(input.string_view());
  }
};

// clang-format off
template <typename Rule> struct Action : pegtl::nothing<Rule> {};
template <> struct Action<grammar::comment> : Build<&RuleBuilder::comment> {};
template <> struct Action<grammar::number> : Build<&RuleBuilder::literal_value> {};
template <> struct Action<grammar::text> : Build<&RuleBuilder::literal_value> {};
template <> struct Action<grammar::truth> : Build<&RuleBuilder::literal_value> {};
template <> struct Action<grammar::column_name> : Build<&RuleBuilder::column_name> {};
template <> struct Action<grammar::column> : Build<&RuleBuilder::column> {};
template <> struct Action<grammar::size_of> : Build<&RuleBuilder::size_of> {};
template <> struct Action<grammar::trim> : Build<&RuleBuilder::trim> {};
template <> struct Action<grammar::negative> : Build<&RuleBuilder::negative> {};
template <> struct Action<grammar::times> : Build<&RuleBuilder::arithmetic> {};
template <> struct Action<grammar::added> : Build<&RuleBuilder::arithmetic> {};
template <> struct Action<grammar::compared> : Build<&RuleBuilder::compared> {};
template <> struct Action<grammar::negated> : Build<&RuleBuilder::negated> {};
template <> struct Action<grammar::and_also> : Build<&RuleBuilder::and_also> {};
template <> struct Action<grammar::or_else> : Build<&RuleBuilder::or_else> {};
template <> struct Action<grammar::condition> : Build<&RuleBuilder::condition> {};
template <> struct Action<grammar::technique_name> : Build<&RuleBuilder::technique_name> {};
template <> struct Action<grammar::argument> : Build<&RuleBuilder::argument> {};
template <> struct Action<grammar::technique> : Build<&RuleBuilder::technique> {};
template <> struct Action<grammar::target_name> : Build<&RuleBuilder::target_name> {};
template <> struct Action<grammar::target> : Build<&RuleBuilder::target> {};
template <> struct Action<grammar::including_missing> : Build<&RuleBuilder::including_missing> {};
template <> struct Action<grammar::rule> : Build<&RuleBuilder::rule> {};
// clang-format on

template <typename Rule>
struct Reporting : pegtl::normal<Rule> {
  template <typename Input>
  [[noreturn]] static void raise(const Input& input, RuleBuilder& builder) {
    builder.fail(input.current(), grammar::expected<Rule>);
  }
};

template <typename Rule>
struct Control : Reporting<Rule> {};

template <typename Rule>
struct Control<grammar::nested<Rule>> : Reporting<grammar::nested<Rule>> {
  template <typename Input>
  static void start(const Input& input, RuleBuilder& builder) {
    builder.descend(input.current());
  }
  template <typename Input>
  static void success(const Input& /*input*/, RuleBuilder& builder) {
    builder.ascend();
  }
};

}  // namespace

bool Expression::mentions(ExpressionKind wanted) const {
  return kind == wanted || std::any_of(operands.begin(), operands.end(),
                                       [&](const Expression& operand) { return operand.mentions(wanted); });
}

std::vector<syntax::ParsedRule> parse_rules(std::string_view text) {
  if (text.size() > most_rule_bytes) {
    throw Error(sqlstate::program_limit_exceeded,
                concat("the rules are ", text.size(), " bytes long, and the limit is ", most_rule_bytes),
                "Let one rule name several columns, or * for all the others.");
  }
  RuleBuilder builder(text);
  pegtl::memory_input<pegtl::tracking_mode::lazy> input(text.data(), text.size(), "rules");
  pegtl::parse<grammar::rules, Action, Control>(input, builder);
  return builder.finish();
}

}  // namespace er::survive
