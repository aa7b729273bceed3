// The steps of a rule, compiled. Each narrows the records that are still in the running.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/interrupt.h"
#include "survive/scope.h"
#include "survive/subject.h"
#include "survive/survivor.h"

namespace er::survive {

struct Group {
  std::span<const pg::RowView> records;
  KeepTrusted keep_trusted;
};

// Positions in the group, ascending.
using Candidates = std::span<uint32_t>;

class Step {
 public:
  virtual ~Step() = default;

  // Moves those that stay to the front, in order, and returns their number.
  virtual size_t narrow(const Group& group, Candidates candidates) = 0;

  // A step that ranks always leaves somebody, so it has no say about a lone candidate.
  virtual bool only_ranks() const { return true; }
};

template <typename Stays>
size_t keep_if(Candidates candidates, Stays stays) {
  size_t kept = 0;
  for (const uint32_t record : candidates) {
    check_interrupts();
    const bool stay = stays(record);
    candidates[kept] = record;
    kept += stay ? 1 : 0;
  }
  return kept;
}

std::unique_ptr<Step> compile_condition(const syntax::Expression& condition, Scope& scope);

std::unique_ptr<Step> by_frequency(const Subject& subject, bool counts_missing);

// `target` holds the columns that the rule chooses together.
std::unique_ptr<Step> compile_technique(const syntax::Step& step, std::span<const size_t> target, bool parenthesised,
                                        Scope& scope);

}  // namespace er::survive
