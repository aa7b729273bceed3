#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "base/blocks.h"
#include "base/links.h"
#include "base/prefetch.h"

namespace er::identity {

// Disjoint sets, each named by its least node.
class UnionFind {
 public:
  explicit UnionFind(Node count = 0) {
    parent_.reserve(count);
    prefer_huge_pages(parent_.data(), count * sizeof(Node));
    parent_.resize(count);
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  Node size() const { return static_cast<Node>(parent_.size()); }

  Node find(Node node) {
    while (parent_[node] != node) node = parent_[node] = parent_[parent_[node]];
    return node;
  }

  void prefetch(Node node) const { prefetch_memory(&parent_[node]); }

  void unite(Node a, Node b) {
    const auto [least, other] = std::minmax({find(a), find(b)});
    parent_[other] = least;
  }

  // Each node's set.
  std::vector<Node> take() && {
    for (Node& parent : parent_) parent = parent_[parent];  // a parent is never the greater, so it is settled already
    return std::move(parent_);
  }

 private:
  std::vector<Node> parent_;
};

}  // namespace er::identity
