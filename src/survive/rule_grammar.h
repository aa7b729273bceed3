// The grammar of survivorship rules. One token decides every choice, so no action ever has to be undone.
#pragma once

#include <tao/pegtl.hpp>

namespace er::survive::grammar {

using namespace tao::pegtl;  // NOLINT(google-build-using-namespace): a grammar is written in its words

// NOLINTBEGIN(readability-identifier-naming): named as PEGTL names its own rules

// clang-format off
struct comment : seq<two<'-'>, star<not_one<'\n', '\r'>>> {};
struct gap : star<sor<space, comment>> {};
template <typename Rule> struct token : seq<Rule, gap> {};
template <char Sign> struct sign : token<one<Sign>> {};

struct letter : sor<identifier_first, not_range<'\0', '\x7f'>> {};
struct name_part : sor<letter, digit, one<'$'>> {};
template <typename Spelling> struct word : seq<Spelling, not_at<name_part>, gap> {};

template <char Quote> struct closing_quote : one<Quote> {};
template <char Quote> struct quoted : if_must<one<Quote>, star<sor<two<Quote>, not_one<Quote>>>, closing_quote<Quote>> {};

struct bare_name : seq<letter, star<name_part>> {};
struct name : sor<bare_name, quoted<'"'>> {};
struct digits : plus<digit> {};
struct number : seq<sor<seq<digits, opt<one<'.'>, star<digit>>>, seq<one<'.'>, digits>>,
                    opt<one<'e', 'E'>, opt<one<'+', '-'>>, digits>> {};
struct text : sor<quoted<'\''>, quoted<'"'>> {};
struct truth : seq<sor<TAO_PEGTL_ISTRING("true"), TAO_PEGTL_ISTRING("false")>, not_at<name_part>> {};
struct close : sign<')'> {};

// What may hold itself, and so counts towards the limit on depth.
template <typename Rule> struct nested : seq<Rule> {};

struct disjunction;
struct factor;
struct negation;
struct column_name : name {};
struct column : if_must<seq<one<'b', 'B', 'c', 'C'>, sign<'.'>>, column_name> {};
struct open : sign<'('> {};
struct parentheses : if_must<open, nested<disjunction>, close> {};
struct size_of : if_must<word<TAO_PEGTL_ISTRING("sizeof")>, parentheses> {};
struct trim : if_must<word<TAO_PEGTL_ISTRING("trim")>, parentheses> {};
struct negative : if_must<sign<'-'>, nested<factor>> {};
struct factor : sor<token<sor<number, text, truth, column>>, size_of, trim, parentheses, negative> {};
struct times : if_must<token<one<'*', '/'>>, factor> {};
struct product : seq<factor, star<times>> {};
struct added : if_must<token<one<'+', '-'>>, product> {};
struct sum : seq<product, star<added>> {};
struct comparator : sor<string<'<', '='>, string<'>', '='>, string<'<', '>'>, string<'!', '='>, one<'=', '<', '>'>> {};
struct compared : if_must<token<comparator>, sum> {};
struct negated : if_must<word<TAO_PEGTL_ISTRING("not")>, nested<negation>> {};
struct negation : sor<negated, seq<sum, opt<compared>>> {};
struct and_also : if_must<word<TAO_PEGTL_ISTRING("and")>, negation> {};
struct conjunction : seq<negation, star<and_also>> {};
struct or_else : if_must<word<TAO_PEGTL_ISTRING("or")>, conjunction> {};
struct disjunction : seq<conjunction, star<or_else>> {};
struct condition : seq<disjunction> {};

struct technique_name : bare_name {};
struct signed_number : seq<opt<one<'-', '+'>>, number> {};
struct argument : sor<disable<signed_number>, disable<text>, bare_name> {};
struct arguments_end : close {};
struct arguments : if_must<open, opt<token<argument>, star_must<sign<','>, token<argument>>>, arguments_end> {};
struct technique : seq<token<technique_name>, opt<arguments>> {};
struct step : sor<condition, technique> {};

struct target_name : name {};
struct target_list_end : close {};
struct target_list : sor<seq<sign<'*'>, must<close>>,
                         seq<token<target_name>, star_must<sign<','>, token<target_name>>, must<target_list_end>>> {};
struct parenthesised_target : if_must<open, target_list> {};
struct target : sor<sign<'*'>, token<target_name>, parenthesised_target> {};
struct missing : word<TAO_PEGTL_ISTRING("missing")> {};
struct including_missing : if_must<word<TAO_PEGTL_ISTRING("including")>, missing> {};
struct colon : sign<':'> {};
struct rule : seq<target, star_must<sign<','>, target>, opt<including_missing>, must<colon, step>,
                  star_must<word<TAO_PEGTL_ISTRING("then")>, step>> {};
struct rule_end : sor<sign<';'>, eof> {};
struct rules_end : eof {};
struct rules : seq<gap, star<sor<sign<';'>, if_must<rule, rule_end>>>, must<rules_end>> {};

// What an error says was expected where a rule must match and does not.
template <typename Rule> inline constexpr const char* expected = "a value: c.column, b.column, a number or a text";
template <typename Rule> inline constexpr const char* expected<token<Rule>> = expected<Rule>;
template <char Quote> inline constexpr const char* expected<closing_quote<Quote>> = "a closing quote";
template <> inline constexpr const char* expected<close> = "\")\"";
template <> inline constexpr const char* expected<parentheses> = "\"(\"";
template <> inline constexpr const char* expected<column_name> = "a column";
template <> inline constexpr const char* expected<target_name> = "a column";
template <> inline constexpr const char* expected<argument> = "a column, a number or a text";
template <> inline constexpr const char* expected<arguments_end> = "\",\" or \")\"";
template <> inline constexpr const char* expected<target_list_end> = "\",\" or \")\"";
template <> inline constexpr const char* expected<target_list> = "a column or \"*\"";
template <> inline constexpr const char* expected<target> = "a column, \"*\" or \"(\"";
template <> inline constexpr const char* expected<rules_end> = expected<target>;
template <> inline constexpr const char* expected<missing> = "MISSING";
template <> inline constexpr const char* expected<colon> = "\":\"";
template <> inline constexpr const char* expected<step> = "a technique or a condition";
template <> inline constexpr const char* expected<rule_end> = "THEN or \";\"";
// clang-format on

// NOLINTEND(readability-identifier-naming)

}  // namespace er::survive::grammar
