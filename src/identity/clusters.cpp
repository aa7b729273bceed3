#include "identity/clusters.h"

#include <algorithm>

namespace er::identity {

void Clusters::reserve_marks(size_t count) {
  mark_bytes_ = (count + 7) / 8;
  marks_.assign(mark_bytes_ * sets_.size(), 0);
}

void Clusters::mark(Node node, size_t mark) { marks_[node * mark_bytes_ + mark / 8] |= 1U << (mark % 8); }

void Clusters::keep_apart(Node node, int64_t decision, int32_t side) {
  // A newer decision may have joined two sides; that cluster then stays apart from all the others.
  const auto [found, is_new] = sides_[cluster_of(node)].try_emplace(decision, side);
  if (!is_new && found->second != side) found->second = both_sides;
}

std::set<uint32_t> Clusters::values_in(uint32_t value) const {
  return (value & mixed) != 0 ? mixed_values_[value & ~mixed] : std::set{value};
}

// A cluster with several values takes in those that it has already.
bool Clusters::conflict(uint32_t a, uint32_t b) const {
  if (a == 0 || b == 0 || a == b) return false;
  if (a < b) std::swap(a, b);
  if ((a & mixed) == 0) return true;
  const std::set<uint32_t>& first = mixed_values_[a & ~mixed];
  if ((b & mixed) == 0) return !first.contains(b);
  const std::set<uint32_t>& second = mixed_values_[b & ~mixed];
  return !std::ranges::includes(first, second) && !std::ranges::includes(second, first);
}

bool Clusters::are_kept_apart(Node a, Node b) const {
  auto fewer = sides_.find(a);
  auto more = sides_.find(b);
  if (fewer == sides_.end() || more == sides_.end()) return false;
  if (fewer->second.size() > more->second.size()) std::swap(fewer, more);
  return std::ranges::any_of(fewer->second, [&](const auto& mine) {
    const auto theirs = more->second.find(mine.first);
    return theirs != more->second.end() && (theirs->second != mine.second || mine.second == both_sides);
  });
}

bool Clusters::could_link(Node a, Node b, bool by_steward) {
  if (is_excluded_[a] || is_excluded_[b]) return false;
  a = cluster_of(a);
  b = cluster_of(b);
  if (a == b) return true;
  if (!sides_.empty() && are_kept_apart(a, b)) return false;
  if (by_steward) return true;
  for (size_t i = 0; i < mark_bytes_; ++i) {
    if ((marks_[a * mark_bytes_ + i] & marks_[b * mark_bytes_ + i]) != 0) return false;
  }
  return std::ranges::none_of(columns_, [&](const auto& values) { return conflict(values[a], values[b]); });
}

bool Clusters::link(Node a, Node b, bool by_steward) {
  if (!could_link(a, b, by_steward)) return false;
  const auto [root, other] = std::minmax({cluster_of(a), cluster_of(b)});
  if (root != other) absorb(root, other);
  return true;
}

void Clusters::absorb(Node root, Node other) {
  sets_.unite(root, other);
  for (size_t i = 0; i < mark_bytes_; ++i) marks_[root * mark_bytes_ + i] |= marks_[other * mark_bytes_ + i];
  for (std::vector<uint32_t>& values : columns_) {
    auto [lesser, greater] = std::minmax({values[root], values[other]});
    if (lesser != 0 && lesser != greater) {
      if ((greater & mixed) == 0) {
        mixed_values_.push_back({greater});
        greater = static_cast<uint32_t>(mixed_values_.size() - 1) | mixed;
      }
      mixed_values_[greater & ~mixed].merge(values_in(lesser));
    }
    values[root] = greater;
  }
  if (sides_.empty()) return;
  if (auto taken = sides_.extract(other)) {
    Sides& kept = sides_[root];
    if (kept.size() < taken.mapped().size()) kept.swap(taken.mapped());
    for (const auto& [decision, side] : taken.mapped()) keep_apart(root, decision, side);
  }
}

std::vector<Node> Clusters::take() && {
  std::vector<Node> clusters = std::move(sets_).take();
  for (size_t node = 0; node < clusters.size(); ++node) {
    if (is_excluded_[node]) clusters[node] = no_node;
  }
  return clusters;
}

}  // namespace er::identity
