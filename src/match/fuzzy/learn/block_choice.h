// Chooses the blocks that find the most duplicates for the fewest comparisons.
#pragma once

#include <vector>

#include "match/fuzzy/learn/survey.h"

namespace er::fuzzy {

// The rules worth trying, after the `given` ones. Every compared field is among them on its own.
std::vector<BlockRule> candidate_rules(const RuleFields& fields, std::vector<BlockRule> given,
                                       std::span<const Record* const> sample, size_t records);

// A limit on the size of blocks that leaves room for the largest clusters.
size_t choose_max_block(const Survey& survey, std::span<const float> chances, double crowding);

// `chances` are those of the survey's likely pairs, and `rules` those that it was made with.
std::vector<BlockRule> choose_rules(std::span<const BlockRule> rules, const Survey& survey,
                                    std::span<const float> chances, size_t max_block);

}  // namespace er::fuzzy
