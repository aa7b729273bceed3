// Learns which fields go together. Fellegi and Sunter take fields to be independent, and so take the members of a
// household, who share a street, a town, a postcode, a telephone and a surname, for one person.
#pragma once

#include <span>

#include "match/fuzzy/learn/survey.h"
#include "match/fuzzy/weights.h"

namespace er::fuzzy {

// Training starts from the belief that records with unlike names are no duplicates.
enum class UnlikeNames : bool { never_match, may_match };

// Sets each field's `lead` and its ties' `at_most`, from the non-duplicates that share a value.
void learn_ties(const Fields& fields, const Survey& survey, UnlikeNames belief, size_t threads, Weights& weights);

// Sets `at_least`: closely tied fields change together, as when someone moves house.
void learn_joint_changes(const Comparisons& pairs, std::span<const float> matches, Weights& weights);

}  // namespace er::fuzzy
