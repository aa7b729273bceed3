#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "base/link_sink.h"
#include "identity/union_find.h"

namespace er::identity {

// Connected records, under the constraints that can refuse a link. Clusters only grow.
class Clusters {
 public:
  explicit Clusters(Node count) : sets_(count), is_excluded_(count) {}

  // The node is in no cluster.
  void exclude(Node node) { is_excluded_[node] = true; }

  // A cluster may hold only one of these values, one for each node; 0 is no value.
  void add_conflict_column(std::vector<uint32_t> values) { columns_.push_back({std::move(values), {}}); }

  // A cluster may hold only one node that has this mark. Give the count before any link.
  void reserve_marks(size_t count);
  void mark(Node node, size_t mark);

  // The node's cluster stays apart from those on another side of the decision.
  void keep_apart(Node node, uint32_t decision, Barrier::Side side);

  Node cluster_of(Node node) { return sets_.find(node); }

  // A steward's link outranks conflicts and marks. Returns whether the nodes are now together.
  bool link(Node a, Node b, bool by_steward = false);
  bool could_link(Node a, Node b, bool by_steward = false);

  // See LinkSink. Call these only after all links of stewards are made.
  std::optional<Barrier> barrier_between(Node a, Node b);
  Barrier::Side side_of(Node node, Barrier barrier);

  // Each node's cluster, named by its least node; no_node for an excluded one.
  std::vector<Node> take() &&;

 private:
  struct ConflictColumn {
    std::vector<uint32_t> values;  // of each cluster
    std::vector<bool> is_mixed;    // for each value, whether a steward has joined it with another
  };
  struct DecidedSide {
    uint32_t decision = 0;
    Barrier::Side side = Barrier::no_side;
  };
  static constexpr uint32_t mixed = uint32_t{1} << 31;  // a value with this bit is an index into mixed_values_

  bool conflict(uint32_t a, uint32_t b) const;
  uint32_t mix(ConflictColumn& column, uint32_t a, uint32_t b);
  Barrier::Side decided_side(Node root, uint32_t decision) const;
  std::optional<uint32_t> decision_between(Node a, Node b) const;
  std::optional<uint32_t> shared_mark(Node a, Node b) const;
  void absorb(Node root, Node other);
  void absorb_sides(Node root, Node other);

  UnionFind sets_;
  std::vector<bool> is_excluded_;
  std::vector<ConflictColumn> columns_;
  std::vector<std::set<uint32_t>> mixed_values_;  // of clusters that a steward joined despite a conflict
  size_t mark_bytes_ = 0;
  std::vector<uint8_t> marks_;
  std::vector<DecidedSide> first_side_;  // of each cluster; empty until a decision has sides
  std::unordered_map<Node, std::map<uint32_t, Barrier::Side>> further_sides_;
};

}  // namespace er::identity
