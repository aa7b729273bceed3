#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "identity/union_find.h"

namespace er::identity {

// Connected records, under the constraints that can refuse a link. A link that is refused stays so: clusters only grow.
class Clusters {
 public:
  explicit Clusters(Node count) : sets_(count), is_excluded_(count) {}

  // The node is in no cluster.
  void exclude(Node node) { is_excluded_[node] = true; }

  // A cluster may hold only one of these values, one for each node; 0 is no value.
  void add_conflict_column(std::vector<uint32_t> values) { columns_.push_back(std::move(values)); }

  // A cluster may hold only one node that has this mark. Give the count before any link.
  void reserve_marks(size_t count);
  void mark(Node node, size_t mark);

  // The node's cluster stays apart from those on another side of the decision.
  void keep_apart(Node node, int64_t decision, int32_t side);

  Node cluster_of(Node node) { return sets_.find(node); }

  // A steward's link outranks conflicts and marks. Returns whether the nodes are now together.
  bool link(Node a, Node b, bool by_steward = false);
  bool could_link(Node a, Node b, bool by_steward = false);

  // Each node's cluster, named by its least node; no_node for an excluded one.
  std::vector<Node> take() &&;

 private:
  using Sides = std::map<int64_t, int32_t>;
  static constexpr uint32_t mixed = uint32_t{1} << 31;  // a value with this bit is an index into mixed_values_
  static constexpr int32_t both_sides = -1;

  std::set<uint32_t> values_in(uint32_t value) const;
  bool conflict(uint32_t a, uint32_t b) const;
  bool are_kept_apart(Node a, Node b) const;
  void absorb(Node root, Node other);

  UnionFind sets_;
  std::vector<bool> is_excluded_;
  std::vector<std::vector<uint32_t>> columns_;
  std::vector<std::set<uint32_t>> mixed_values_;  // of clusters that a steward joined despite a conflict
  size_t mark_bytes_ = 0;
  std::vector<uint8_t> marks_;
  std::unordered_map<Node, Sides> sides_;
};

}  // namespace er::identity
