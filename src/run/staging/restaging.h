#pragma once

#include "quality/rules.h"

namespace er::run {

// Puts the records with the numbers from `first` to `last` through cleansers and checks again.
void restage(store::Batch& batch, const quality::Rules& rules, const store::Dataset& dataset, int64_t first,
             int64_t last);

}  // namespace er::run
