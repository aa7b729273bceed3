// Learns the weights without labels, by expectation and maximisation.
#pragma once

#include <vector>

#include "match/fuzzy/learn/survey.h"
#include "match/fuzzy/weights.h"

namespace er::fuzzy {

struct Estimate {
  Weights weights;
  std::vector<float> chances;  // that each of the survey's likely pairs is a match
};

Estimate estimate(const RuleFields& fields, const Survey& survey, size_t threads);

}  // namespace er::fuzzy
