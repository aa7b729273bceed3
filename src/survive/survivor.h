// Survivorship rules, compiled for some columns. The toolbox and the hub both choose values through this.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "survive/group.h"
#include "survive/subject.h"

namespace er::survive {

// Where a column's value comes from.
struct ValueChoice {
  static constexpr int32_t none = -1;

  int32_t record = none;  // its position in the group; none if no rule fired
  int32_t rule = none;
};

// Narrows the candidates to those that are most trusted for a column, as Narrowing::narrow does.
using KeepTrusted = std::function<size_t(Group&, Candidates, const Subject&)>;

class Survivor {
 public:
  // Rules choose the columns that `is_target` marks, and may read all. Only the hub has trust.
  Survivor(std::string_view rules, const pg::Columns& columns, const std::vector<bool>& is_target,
           const KeepTrusted& keep_trusted = {});
  ~Survivor();

  // One choice for each entry of `is_target`, valid until the next call. It may allocate in the current memory.
  std::span<const ValueChoice> choose(Group& group);

  // The chosen values as a row, valid until the next call and while the group's rows are.
  pg::Row& assemble(Group& group);

  // A rule as it was written, without its comments, its outer space and its semicolon.
  const std::string& rule_text(size_t rule) const;

 private:
  struct Compiled;
  std::unique_ptr<Compiled> compiled_;
};

}  // namespace er::survive
