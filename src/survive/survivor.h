// Survivorship rules, compiled for some columns. The toolbox and the hub both choose values through this.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pg/row.h"

namespace er::survive {

// Where a column's value comes from.
struct Choice {
  static constexpr int32_t none = -1;

  int32_t record = none;  // its position in the group; none if no rule fired
  int32_t rule = none;
};

// Of some of the group's records, moves those most trusted for a column to the front, in order, and counts them.
using KeepTrusted = FunctionRef<size_t(std::span<uint32_t> records, size_t column)>;

class Survivor {
 public:
  // Rules choose the first `target_count` columns, and may read the others. Only the hub has trust.
  Survivor(std::string_view rules, const pg::Columns& columns, size_t target_count, bool has_trust);

  // Rules choose the columns that `is_target` marks. There is a choice, perhaps none, for each of its entries.
  Survivor(std::string_view rules, const pg::Columns& columns, const std::vector<bool>& is_target, bool has_trust);
  ~Survivor();

  // One choice for each target, valid until the next call. It may allocate in the server's current memory.
  std::span<const Choice> choose(std::span<const pg::RowView> group, KeepTrusted keep_trusted);
  std::span<const Choice> choose(std::span<const pg::RowView> group);

  // Counts the default rule too, where it applies.
  size_t rule_count() const;

  // A rule as it was written, without its comments, its outer space and its semicolon.
  const std::string& rule_text(size_t rule) const;

 private:
  struct Compiled;
  std::unique_ptr<Compiled> compiled_;
};

}  // namespace er::survive
