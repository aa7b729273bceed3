#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include <vector>

#include "base/link_sink.h"
#include "match/fuzzy/cohesion.h"
#include "store/scope.h"

namespace er::match {

// Turns a fuzzy rule's scored pairs into links and doubts. It is given records by their numbers.
class FuzzyLinker {
 public:
  using PairVisitor = FunctionRef<void(Node, Node, double score)>;

  FuzzyLinker(Workspace& workspace, const store::Scope& scope, double merge_at)
      : workspace_(workspace), scope_(scope), judge_(workspace, merge_at) {}

  void add(std::span<fuzzy::ScoredPair> pairs);

  // Records with the same values. The pairs name only the first of them.
  void add_copies(std::span<const uint32_t> numbers);

  // Links by descending score, and then visits the pairs that are left between two clusters.
  void link(LinkSink& sink, PairVisitor visit_left);

 private:
  Node node_of(uint32_t number) const { return scope_.node_of(static_cast<store::RecordNo>(number)); }
  std::span<const Node> copies_apart(const Node& node, LinkSink& sink);
  void each_pair_apart(Node a, Node b, LinkSink& sink, FunctionRef<void(Node, Node)> visit);

  Workspace& workspace_;
  const store::Scope& scope_;
  fuzzy::LinkJudge judge_;
  boost::unordered_flat_map<Node, Node>
      least_copy_;  // for each record that stands for its copies, the least node among them
  boost::unordered_flat_map<Node, std::vector<Node>> copies_;  // by the least; one is enough for each cluster
};

}  // namespace er::match
