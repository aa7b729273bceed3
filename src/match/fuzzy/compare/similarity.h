// Bit-parallel string measures. They count characters of UTF-8 text, and compare them as they are.
#pragma once

#include <cstddef>
#include <string_view>

namespace er::fuzzy {

// The fewest insertions, deletions, replacements and swaps of neighbours that turn one text into the other, with no
// character edited twice (optimal string alignment).
size_t edit_distance(std::string_view a, std::string_view b);

// The same, or `many_edits` if it is that or more, which is much quicker to tell.
inline constexpr size_t many_edits = 3;
size_t few_edits(std::string_view a, std::string_view b);

// Whether they have the same digits in the same order, whatever stands between.
bool same_digits(std::string_view a, std::string_view b);

// Jaro's similarity, with Winkler's bonus for up to four equal first characters where it is over 0.7.
double jaro_winkler(std::string_view a, std::string_view b);

size_t character_count(std::string_view text);

}  // namespace er::fuzzy
