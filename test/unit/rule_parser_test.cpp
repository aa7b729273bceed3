#include <gtest/gtest.h>

#include <array>

#include "survive/rule_syntax.h"

namespace er::survive {
namespace {

using syntax::Expression;
using syntax::ParsedRule;
using syntax::Technique;

// In prefix notation.
std::string shown(const Expression& expression) {
  constexpr std::array names = {"", "'", "c.", "b.", "size", "trim", "", "=", "<>", "<", "<=", ">", ">=", "and", "or"};
  std::string result = concat(names.at(static_cast<size_t>(expression.kind)), expression.text);
  for (const Expression& operand : expression.operands) result += concat(" ", shown(operand));
  return expression.operands.empty() ? result : concat("(", result, ")");
}

syntax::RuleStep step(std::string_view text) { return parse_rules(concat("a:", text)).at(0).steps.at(0); }
std::string condition(std::string_view text) { return shown(step(text).arguments.at(0)); }

std::string error_of(std::string_view text) {
  try {
    parse_rules(text);
  } catch (const RuleError& error) {
    return concat(error.at, " ", error.message);
  }
  return "accepted";
}

std::string repeated(std::string_view text, size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

TEST(RuleParser, ReadsEveryKindOfTarget) {
  const ParsedRule rule = parse_rules(R"(Ab, "C ""d""", ( é$1 , including ), *, (*) Including Missing: max)").at(0);
  ASSERT_EQ(rule.targets.size(), 5U);
  EXPECT_EQ(rule.targets[0].columns.at(0).text, "ab");
  EXPECT_EQ(rule.targets[1].columns.at(0).text, R"(C "d")");
  EXPECT_EQ(rule.targets[2].columns.at(0).text, "é$1");
  EXPECT_EQ(rule.targets[2].columns.at(1).text, "including");
  EXPECT_TRUE(rule.targets[2].parenthesised);
  EXPECT_TRUE(rule.targets[3].columns.empty() && !rule.targets[3].parenthesised);
  EXPECT_TRUE(rule.targets[4].columns.empty() && rule.targets[4].parenthesised);
  EXPECT_TRUE(rule.including_missing);
}

TEST(RuleParser, KeepsEachRulesTextWithoutComments) {
  const std::vector<ParsedRule> rules =
      parse_rules("-- one\n a: max --two\nTHEN min -- three\n;; b: equals('--;') -- four");
  ASSERT_EQ(rules.size(), 2U);
  EXPECT_EQ(rules[0].text, "a: max \nTHEN min");
  EXPECT_EQ(rules[1].text, "b: equals('--;')");
  EXPECT_TRUE(parse_rules(" ; -- nothing").empty());
}

TEST(RuleParser, TellsAColumnFromAValueByItsPlace) {
  EXPECT_FALSE(step(R"(equals("x"))").column);
  EXPECT_FALSE(step("prefer('x', 'y')").column);
  EXPECT_EQ(step(R"(equals("X", -1.5))").column.value().text, "X");
  EXPECT_EQ(shown(step(R"(equals("X", -1.5))").arguments.at(0)), "-1.5");
  EXPECT_EQ(step(R"(prefer(ExpressionKind, "x", 'y', TRUE))").arguments.size(), 3U);
  EXPECT_EQ(step(R"(LATEST("At"))").column.value().text, "At");
  EXPECT_EQ(step("1").technique, Technique::at_least_one);
  EXPECT_EQ(step("not_equals(1)").technique, Technique::not_equals);
}

TEST(RuleParser, FollowsTheUsualPrecedence) {
  EXPECT_EQ(condition("1 - 2 - 3 * 4 / 5 != -6"), "(<> (- (- 1 2) (/ (* 3 4) 5)) -6)");
  EXPECT_EQ(condition("1=1 or 2=2 and 3=3 and 4=4"), "(or (= 1 1) (and (= 2 2) (= 3 3) (= 4 4)))");
  EXPECT_EQ(condition(R"(SizeOf(Trim(B."X")) >= -(C.y + 'it''s'))"), "(>= (size (trim b.X)) (* (+ c.y 'it's) -1))");
}

TEST(RuleParser, PushesNotIntoTheComparisons) {
  EXPECT_EQ(condition("NOT (1 < 2 OR 1 >= 2 AND NOT 1 = 2)"), "(and (>= 1 2) (or (< 1 2) (= 1 2)))");
  EXPECT_EQ(condition("NOT 1 > 2 AND NOT 1 <> 2"), "(and (<= 1 2) (= 1 2))");
}

TEST(RuleParser, SaysWhereAndWhatItExpected) {
  EXPECT_EQ(error_of("a"), R"(1 expected ":", found the end)");
  EXPECT_EQ(error_of("a: max; 5"), R"(8 expected a column, "*" or "(", found "5")");
  EXPECT_EQ(error_of("(a b): max"), R"x(3 expected "," or ")", found "b")x");
  EXPECT_EQ(error_of("(a, *): max"), R"(4 expected a column, found "*")");
  EXPECT_EQ(error_of("a including: max"), R"(11 expected MISSING, found ":")");
  EXPECT_EQ(error_of("a: max THEN;"), R"(11 expected a technique or a condition, found ";")");
  EXPECT_EQ(error_of("a: c.a = 'x"), "11 expected a closing quote, found the end");
  EXPECT_EQ(error_of("a: c.a = x"), R"(9 expected a value: c.column, b.column, a number or a text, found "x")");
  EXPECT_EQ(error_of("a: c.a AND 1 = 1"), R"(7 expected a comparison: =, <>, <, <=, > or >=, found "AND")");
  EXPECT_EQ(error_of("a: (1 = 1) + 1 = 2"), "6 expected a value, found a comparison");
  EXPECT_EQ(error_of("a: 1 < 2 < 3"), R"(9 expected THEN or ";", found "<")");
  EXPECT_EQ(error_of("a: max(b, c)"), "10 expected max or max(column)");
  EXPECT_EQ(error_of("a: most_complete(b)"), "17 expected most_complete");
  EXPECT_EQ(error_of("a: prefer(b)"), "10 expected prefer(column, 'first', 'second', ...)");
}

TEST(RuleParser, LimitsEveryWayOfNesting) {
  for (const char* opening : {"(", "NOT ", "- ", "TRIM(", "c.a + ", "c.a * "}) {
    EXPECT_TRUE(error_of(concat("a: ", repeated(opening, 10'000), "c.a = 1")).ends_with("nested more than 100 deep"))
        << opening;
  }
  EXPECT_EQ(error_of(concat("a: ", repeated("c.a = 1 OR ", 5'000), "1 = 1")), "accepted");
  EXPECT_THROW(parse_rules(std::string(most_rule_bytes + 1, ' ')), Error);
}

}  // namespace
}  // namespace er::survive
