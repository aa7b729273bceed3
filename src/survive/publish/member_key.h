// The order in which records reach the rules, as a sort key: by cluster, then least preferred source first, then by
// key.
#pragma once

#include <string>

#include "base/bytes.h"
#include "base/links.h"

namespace er::survive {

inline constexpr int rank_bits = 16;

inline void write_member_key(std::string& out, GlobalId id, uint16_t source_rank, std::string_view source_key) {
  out.clear();
  append_sortable(out, static_cast<uint64_t>(id) << rank_bits | source_rank);
  out += source_key;
}

inline GlobalId id_in(std::string_view member_key) {
  return static_cast<GlobalId>(load_sortable<uint64_t>(member_key) >> rank_bits);
}

}  // namespace er::survive
