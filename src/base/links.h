// How match rules hand their links to the clustering.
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

// Takes the links of one rule, in the order in which they count.
class LinkSink {
 public:
  virtual ~LinkSink() = default;

  // The least node of its cluster so far.
  virtual Node cluster_of(Node node) = 0;

  // Joins their clusters unless something keeps them apart. Returns whether they are now together.
  virtual bool link(Node a, Node b, std::optional<double> score) = 0;

  // A link for a steward to settle.
  virtual void doubt(Node a, Node b, std::optional<double> score) = 0;
};

}  // namespace er
