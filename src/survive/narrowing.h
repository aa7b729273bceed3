// The steps of a rule, compiled. Each narrows the records that are still in the running.
#pragma once

#include <memory>

#include "survive/group.h"
#include "survive/rule_context.h"
#include "survive/subject.h"

namespace er::survive {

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
