// Values for columns that may be NULL.
#pragma once

#include "pg/value.h"

namespace er::pg {

inline Value optional_integer(std::optional<int64_t> number) { return number ? Int64GetDatum(*number) : Value(); }
inline Value optional_real(std::optional<double> number) { return number ? Float8GetDatum(*number) : Value(); }
inline Value text_unless_empty(std::string_view text) { return text.empty() ? Value() : make_text(text); }

}  // namespace er::pg
