#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "match/fuzzy/blocking.h"

namespace er::fuzzy {

inline constexpr size_t most_given_blocks = 24;
inline constexpr size_t largest_max_block = 100'000;

// A fuzzy rule as its user gave it. Training chooses what is left out.
struct Settings {
  RuleFields fields;
  std::vector<BlockRule> blocks;
  std::optional<double> merge_at;
  std::optional<double> review_at;
  std::optional<size_t> max_block;
};

// Turns a column's name, as it was written in the argument that is named second, into its true name.
using ResolveColumn = FunctionRef<std::string(std::string_view written, std::string_view argument)>;

// Reads `compare`, as in "first_name: name, dob: date", and `block`, as in "dob; zip, start(last_name)".
Settings parse_settings(std::string_view compare, std::optional<std::string_view> block, ResolveColumn resolve);

// Fails if a threshold or max_block is out of range.
void check_limits(const Settings& settings);

Kind parse_kind(std::string_view name);

}  // namespace er::fuzzy
