#pragma once

#include <string>
#include <string_view>

#include "match/fuzzy/compare/field.h"

namespace er::fuzzy {

// Appends what counts in a UTF-8 value of this kind, which is nothing if it is missing. Letter case never counts;
// but for `exact`, accents and punctuation do not either. The words of a name or text have one space between them,
// or a hyphen where they were written as one.
void append_normal_form(std::string& out, Kind kind, std::string_view value);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace er::fuzzy
