#include "match/followers.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/interrupt.h"

namespace er::match {
namespace {

// Follows the jumps to the first place that is not skipped, and lets those that it took lead straight there.
template <typename IsSkipped>
uint32_t jump(std::vector<uint32_t>& jumps, uint32_t from, IsSkipped is_skipped) {
  uint32_t end = from;
  while (end < jumps.size() && is_skipped(end)) end = jumps[end];
  while (from != end) from = std::exchange(jumps[from], end);
  return end;
}

}  // namespace

void Followers::add_block(std::span<const Node> nodes) {
  constexpr size_t most_in_small_block = 16;
  Node previous = no_node;
  for (const Node node : nodes) {
    if (!sink_.could_link(node, node)) continue;  // a direct delete withholds it
    if (previous != no_node) next_[previous] = jumps_[previous] = node;
    previous = node;
  }
  if (nodes.size() <= most_in_small_block) return;
  large_blocks_.push_back({nodes.size(), {}});
  large_block_of_.resize(next_.size());
  for (const Node node : nodes) large_block_of_[node] = large_blocks_.size();
}

bool Followers::is_skipped(Node node, Node other) {
  return skip_ == Skip::retired ? is_retired_[other] : sink_.cluster_of(node) == sink_.cluster_of(other);
}

bool Followers::for_each_of(Node node, FunctionRef<bool(Node)> visit) {
  bool is_final = true;
  for (Node other = is_retired_[node] ? no_node : next_[node]; other != no_node;) {
    check_interrupts();
    other = jump(jumps_, other, [&](Node place) { return is_skipped(node, place); });
    if (other == no_node) break;
    if (sink_.could_link(node, other)) {
      other = visit(other) ? next_[other] : no_node;
      continue;
    }
    const std::optional<Barrier> barrier = sink_.barrier_between(node, other);
    is_final = is_final && barrier;
    other = barrier ? next_allowed(node, other, *barrier) : next_[other];
  }
  return is_final;
}

// The first node after the refused one that this barrier may let through.
Node Followers::next_allowed(Node node, Node refused, Barrier barrier) {
  if (large_block_of_.empty() || large_block_of_[node] == 0) return next_[refused];
  LargeBlock& block = large_blocks_[large_block_of_[node] - 1];
  Shortcut& shortcut = block.shortcuts[barrier];
  if (++shortcut.refusals > 2 * block.size) {
    shortcut.refusals = 0;
    shortcut.nodes.clear();
    shortcut.nodes.reserve(block.size);
    for (Node other = next_[node]; other != no_node; other = next_[other])
      shortcut.nodes.emplace_back(sink_.side_of(other, barrier), other);
    std::ranges::sort(shortcut.nodes);
    shortcut.jumps.resize(shortcut.nodes.size());
    std::iota(shortcut.jumps.begin(), shortcut.jumps.end(), 1);
  }
  if (shortcut.nodes.empty()) return next_[refused];
  const Barrier::Side side = sink_.side_of(node, barrier);
  return std::min(next_on_side(shortcut, Barrier::no_side, node, refused),
                  side == Barrier::own_side ? no_node : next_on_side(shortcut, side, node, refused));
}

Node Followers::next_on_side(Shortcut& shortcut, Barrier::Side side, Node node, Node refused) {
  const auto& nodes = shortcut.nodes;
  const uint32_t found = jump(shortcut.jumps, std::ranges::upper_bound(nodes, std::pair(side, refused)) - nodes.begin(),
                              [&](uint32_t place) { return is_skipped(node, nodes[place].second); });
  return found < nodes.size() && nodes[found].first == side ? nodes[found].second : no_node;
}

}  // namespace er::match
