// Any bytes are either refused with a place inside them, or give rules that parse again from their own text.
#include <cstdint>
#include <cstdlib>

#include "survive/rule_syntax.h"

namespace {

using er::survive::parse_rules;
using er::survive::syntax::ParsedRule;

void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::vector<ParsedRule> rules;
  try {
    rules = parse_rules({reinterpret_cast<const char*>(data), size});
  } catch (const er::survive::RuleError& error) {
    require(error.at <= size && !error.message.empty() && !error.hint.empty());
  } catch (const er::Error&) {
    require(size > er::survive::most_rule_bytes);
  }
  for (const ParsedRule& rule : rules) {
    require(!rule.targets.empty() && !rule.steps.empty());
    const std::vector<ParsedRule> again = parse_rules(rule.text);
    require(again.size() == 1 && again[0].text == rule.text && again[0].steps.size() == rule.steps.size());
  }
  return 0;
}
