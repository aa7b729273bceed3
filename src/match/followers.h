#pragma once

#include <map>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "base/link_sink.h"

namespace er::match {

// Finds the nodes that follow a node in its block and that it could link with. In a large block it steps over those
// that a barrier keeps apart, so that the work grows with what is found, and not with the number of pairs.
class Followers {
 public:
  // Which nodes are passed over. Those that were retired, or those in the cluster of the node that asks.
  enum class Skip : uint8_t { retired, own_cluster };

  Followers(Node count, Skip skip, LinkSink& sink)
      : skip_(skip), sink_(sink), next_(count, no_node), jumps_(count, no_node), is_retired_(count) {}

  // The nodes ascend, and are in no other block.
  void add_block(std::span<const Node> nodes);

  // The node no longer follows any other, nor has followers.
  void retire(Node node) { is_retired_[node] = true; }

  // Visits them in order until a visit returns false. Returns whether all those it left out are refused for good.
  bool for_each_of(Node node, FunctionRef<bool(Node)> visit);

 private:
  // The nodes of one block, sorted by their side of one barrier. It is made when twice as many links were refused as
  // the block has nodes, and again after as many more, as nodes take sides.
  struct Shortcut {
    std::vector<std::pair<Barrier::Side, Node>> nodes;
    std::vector<uint32_t> jumps;
    size_t refusals = 0;
  };
  struct LargeBlock {
    size_t size;
    std::map<Barrier, Shortcut> shortcuts;
  };

  bool is_skipped(Node node, Node other);
  Node next_allowed(Node node, Node refused, Barrier barrier);
  Node next_on_side(Shortcut& shortcut, Barrier::Side side, Node node, Node refused);

  Skip skip_;
  LinkSink& sink_;
  std::vector<Node> next_;   // in the node's block
  std::vector<Node> jumps_;  // past the nodes that are skipped whenever this one is
  std::vector<bool> is_retired_;
  std::vector<LargeBlock> large_blocks_;
  std::vector<uint32_t> large_block_of_;  // counted from 1; empty until there is one
};

}  // namespace er::match
