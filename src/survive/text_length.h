// Lengths of text in the database's encoding, in characters.
#pragma once

#include <cstdint>
#include <string_view>

#include "pg/value.h"

namespace er::survive {

int32_t length_of(std::string_view text);

inline int32_t trimmed_length_of(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c < '\x7f'; };
  return length_of(!text.empty() && is_visible(text.front()) && is_visible(text.back()) ? text : pg::trimmed(text));
}

}  // namespace er::survive
