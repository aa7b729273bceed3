// The numbers by which matching and identity know records and clusters.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

namespace er {

// A record among those being evaluated. Nodes are numbered in the bytewise order of (source_name, source_key),
// which is the order that settles every tie.
using Node = uint32_t;
inline constexpr Node no_node = std::numeric_limits<Node>::max();

using GlobalId = int64_t;
inline constexpr GlobalId no_id = 0;

}  // namespace er
