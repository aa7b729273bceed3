#include "survive/rule_builder.h"
#include "survive/rule_grammar.h"
#include "survive/rule_syntax.h"

namespace er::survive {
namespace {

namespace pegtl = tao::pegtl;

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

std::vector<syntax::Rule> parse_rules(std::string_view text) {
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
