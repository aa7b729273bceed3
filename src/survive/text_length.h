// Lengths of text in the database's encoding, in characters.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/text.h"
#include "pg/guard.h"
#include "pg/value.h"

extern "C" {
#include <mb/pg_wchar.h>
}

namespace er::survive {

inline int32_t length_of(std::string_view text) {
  const auto size = static_cast<int32_t>(text.size());
  if (is_ascii(text)) return size;
  return pg::call([&] { return pg_mbstrlen_with_len(text.data(), size); });
}

inline int32_t trimmed_length_of(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c < '\x7f'; };
  return length_of(!text.empty() && is_visible(text.front()) && is_visible(text.back()) ? text : pg::trimmed(text));
}

}  // namespace er::survive
