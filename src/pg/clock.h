// Finds what reads the clock, and so gives another value in the next batch.
#pragma once

#include <string_view>

#include "pg/guard.h"

namespace er::pg {

// Whether the type is one of dates or times, or an array or range of such.
bool holds_times(Oid type);

// Whether the text of such a value has a word like "today".
bool names_a_moving_time(std::string_view text);

// Whether the expression calls now() or its kin, which the server counts as stable.
bool calls_clock(::Node* expression);

// Whether a literal like 'today' in `raw` has become a date or time in `typed`, which is its analysed form.
bool has_moving_literal(::Node* raw, ::Node* typed);

}  // namespace er::pg
