#include "identity/clusters.h"

#include <algorithm>
#include <bit>

namespace er::identity {
namespace {

bool are_opposed(Barrier::Side a, Barrier::Side b) {
  return a != Barrier::no_side && b != Barrier::no_side && (a != b || a == Barrier::own_side);
}

}  // namespace

void Clusters::reserve_marks(size_t count) {
  mark_bytes_ = (count + 7) / 8;
  marks_.assign(mark_bytes_ * sets_.size(), 0);
}

void Clusters::mark(Node node, size_t mark) { marks_[node * mark_bytes_ + mark / 8] |= 1U << (mark % 8); }

void Clusters::keep_apart(Node node, uint32_t decision, Barrier::Side side) {
  first_side_.resize(sets_.size());
  const Node root = cluster_of(node);
  DecidedSide& first = first_side_[root];
  if (first.side == Barrier::no_side) first.decision = decision;
  Barrier::Side& held = first.decision == decision ? first.side : further_sides_[root][decision];
  // A newer decision may have joined two sides; that cluster then stays apart from all the others.
  held = held == Barrier::no_side || held == side ? side : Barrier::own_side;
}

// A cluster in which a steward has joined several values conflicts with none of those.
bool Clusters::conflict(uint32_t a, uint32_t b) const {
  if (a == 0 || b == 0 || a == b) return false;
  if (a < b) std::swap(a, b);
  if ((a & mixed) == 0) return true;
  const std::set<uint32_t>& first = mixed_values_[a & ~mixed];
  if ((b & mixed) == 0) return !first.contains(b);
  const std::set<uint32_t>& second = mixed_values_[b & ~mixed];
  return !std::ranges::includes(first, second) && !std::ranges::includes(second, first);
}

Barrier::Side Clusters::decided_side(Node root, uint32_t decision) const {
  if (first_side_[root].decision == decision) return first_side_[root].side;
  const auto further = further_sides_.find(root);
  if (further == further_sides_.end()) return Barrier::no_side;
  const auto found = further->second.find(decision);
  return found == further->second.end() ? Barrier::no_side : found->second;
}

std::optional<uint32_t> Clusters::decision_between(Node a, Node b) const {
  if (first_side_.empty() || first_side_[a].side == Barrier::no_side || first_side_[b].side == Barrier::no_side)
    return std::nullopt;
  const auto further_count = [&](Node root) {
    return further_sides_.contains(root) ? further_sides_.at(root).size() : 0;
  };
  if (further_count(a) > further_count(b)) std::swap(a, b);
  if (const auto [decision, side] = first_side_[a]; are_opposed(side, decided_side(b, decision))) return decision;
  if (further_count(a) == 0) return std::nullopt;
  for (const auto& [decision, side] : further_sides_.at(a)) {
    if (are_opposed(side, decided_side(b, decision))) return decision;
  }
  return std::nullopt;
}

std::optional<uint32_t> Clusters::shared_mark(Node a, Node b) const {
  for (size_t i = 0; i < mark_bytes_; ++i) {
    const unsigned shared = marks_[a * mark_bytes_ + i] & marks_[b * mark_bytes_ + i];
    if (shared != 0) return 8 * i + std::countr_zero(shared);
  }
  return std::nullopt;
}

bool Clusters::could_link(Node a, Node b, bool by_steward) {
  if (is_excluded_[a] || is_excluded_[b]) return false;
  a = cluster_of(a);
  b = cluster_of(b);
  if (a == b) return true;
  if (decision_between(a, b)) return false;
  const auto conflicts = [&](const ConflictColumn& column) { return conflict(column.values[a], column.values[b]); };
  return by_steward || (!shared_mark(a, b) && std::ranges::none_of(columns_, conflicts));
}

std::optional<Barrier> Clusters::barrier_between(Node a, Node b) {
  a = cluster_of(a);
  b = cluster_of(b);
  if (const auto mark = shared_mark(a, b)) return Barrier{Barrier::Kind::duplicate_free_source, *mark};
  for (uint32_t column = 0; column < columns_.size(); ++column) {
    const Barrier barrier{Barrier::Kind::conflict_column, column};
    if (are_opposed(side_of(a, barrier), side_of(b, barrier))) return barrier;
  }
  if (const auto decision = decision_between(a, b)) return Barrier{Barrier::Kind::decision, *decision};
  return std::nullopt;
}

Barrier::Side Clusters::side_of(Node node, Barrier barrier) {
  const Node root = cluster_of(node);
  if (barrier.kind == Barrier::Kind::decision) return decided_side(root, barrier.number);
  if (barrier.kind == Barrier::Kind::duplicate_free_source) {
    const unsigned marks = marks_[root * mark_bytes_ + barrier.number / 8];
    return (marks >> (barrier.number % 8) & 1U) != 0 ? Barrier::own_side : Barrier::no_side;
  }
  // Values that stewards have mixed may yet meet in one cluster, so they all count as one side.
  const auto& [values, is_mixed] = columns_[barrier.number];
  return (values[root] & mixed) != 0 || (!is_mixed.empty() && is_mixed[values[root]]) ? mixed : values[root];
}

bool Clusters::link(Node a, Node b, bool by_steward) {
  if (!could_link(a, b, by_steward)) return false;
  const auto [root, other] = std::minmax({cluster_of(a), cluster_of(b)});
  if (root != other) absorb(root, other);
  return true;
}

// Returns the value that stands for both of these.
uint32_t Clusters::mix(ConflictColumn& column, uint32_t a, uint32_t b) {
  column.is_mixed.resize(column.values.size() + 1);
  if (a < b) std::swap(a, b);
  if ((a & mixed) == 0) {
    column.is_mixed[a] = true;
    mixed_values_.push_back({a});
    a = static_cast<uint32_t>(mixed_values_.size() - 1) | mixed;
  }
  std::set<uint32_t>& kept = mixed_values_[a & ~mixed];
  if ((b & mixed) == 0) {
    column.is_mixed[b] = true;
    kept.insert(b);
    return a;
  }
  std::set<uint32_t> taken = std::exchange(mixed_values_[b & ~mixed], {});
  if (kept.size() < taken.size()) kept.swap(taken);
  kept.merge(taken);
  return a;
}

void Clusters::absorb(Node root, Node other) {
  sets_.unite(root, other);
  for (size_t i = 0; i < mark_bytes_; ++i) marks_[root * mark_bytes_ + i] |= marks_[other * mark_bytes_ + i];
  for (ConflictColumn& column : columns_) {
    const auto [lesser, greater] = std::minmax({column.values[root], column.values[other]});
    column.values[root] = lesser == 0 || lesser == greater ? greater : mix(column, lesser, greater);
  }
  if (!first_side_.empty() && first_side_[other].side != Barrier::no_side) absorb_sides(root, other);
}

// The cluster with fewer decisions hands them to the other.
void Clusters::absorb_sides(Node root, Node other) {
  auto taken = further_sides_.extract(other);
  if (taken && further_sides_[root].size() < taken.mapped().size()) {
    further_sides_[root].swap(taken.mapped());
    std::swap(first_side_[root], first_side_[other]);
  }
  if (const auto [decision, side] = first_side_[other]; side != Barrier::no_side) keep_apart(root, decision, side);
  if (!taken) return;
  for (const auto& [decision, side] : taken.mapped()) keep_apart(root, decision, side);
}

std::vector<Node> Clusters::take() && {
  std::vector<Node> clusters = std::move(sets_).take();
  for (size_t node = 0; node < clusters.size(); ++node) {
    if (is_excluded_[node]) clusters[node] = no_node;
  }
  return clusters;
}

}  // namespace er::identity
