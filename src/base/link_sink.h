// How match rules hand their links to the clustering.
#pragma once

#include <compare>
#include <optional>

#include "base/links.h"

namespace er {

// Something that keeps clusters apart. A cluster may be on one of its sides, and then stays there, and never joins a
// cluster on another side.
struct Barrier {
  enum class Kind : uint8_t { conflict_column, duplicate_free_source, decision };
  using Side = uint32_t;
  static constexpr Side no_side = 0;
  static constexpr Side own_side = std::numeric_limits<Side>::max();  // shared with no other cluster

  Kind kind;
  uint32_t number;

  auto operator<=>(const Barrier&) const = default;
};

// Takes the links of one rule, in the order in which they count.
class LinkSink {
 public:
  virtual ~LinkSink() = default;

  // The least node of its cluster so far.
  virtual Node cluster_of(Node node) = 0;

  // Joins their clusters unless something keeps them apart. Returns whether they are now together.
  virtual bool link(Node a, Node b, std::optional<double> score) = 0;
  virtual bool could_link(Node a, Node b) = 0;

  // A link for a steward to settle.
  virtual void doubt(Node a, Node b, std::optional<double> score) = 0;

  // What keeps two clusters apart for good. A link that is refused without a barrier may be allowed later.
  virtual std::optional<Barrier> barrier_between(Node a, Node b) = 0;
  virtual Barrier::Side side_of(Node node, Barrier barrier) = 0;
};

}  // namespace er
