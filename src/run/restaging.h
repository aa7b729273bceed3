#pragma once

#include <span>
#include <vector>

#include "quality/rules.h"

namespace er::run {

// From 1.
std::vector<int64_t> numbers_up_to(int64_t last);

// Puts the records with these numbers, which are sorted, through cleansers and checks again.
void restage(store::Batch& batch, const quality::Rules& rules, const store::Dataset& dataset,
             std::span<const int64_t> numbers);

// For a dry run: the same for all records that are meant to reflect the rules in effect.
void repeat_row_rules(store::Batch& batch);

}  // namespace er::run
