#include "match/fuzzy/linker.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "base/bytes.h"
#include "match/link_rule.h"

namespace er::match {
namespace {

struct ScoredLink {
  Node a;
  Node b;
  float bits;
  bool is_sure;
};

// Sorts the higher score first, and then by the nodes.
std::array<uint32_t, 3> key_of(const ScoredLink& link) {
  return {big_endian(descending(link.bits)), big_endian(link.a), big_endian(link.b)};
}

}  // namespace

void FuzzyLinker::add(std::span<fuzzy::ScoredPair> pairs) {
  for (fuzzy::ScoredPair& pair : pairs) {
    for (uint32_t* end : {&pair.a, &pair.b}) {
      *end = node_of(*end);
      if (const auto found = least_copy_.find(*end); found != least_copy_.end()) *end = found->second;
    }
  }
  judge_.add(pairs);
}

void FuzzyLinker::add_copies(std::span<const uint32_t> numbers) {
  const auto [least, is_new] = least_copy_.try_emplace(node_of(numbers.front()));
  if (!is_new) return;
  std::vector<Node> nodes(numbers.size());
  std::ranges::transform(numbers, nodes.begin(), [&](uint32_t number) { return node_of(number); });
  std::ranges::sort(nodes);
  least->second = nodes.front();
  copies_[least->second] = std::move(nodes);
}

// The least of the node's copies in each cluster that has any. Clusters only grow, so the others are forgotten.
std::span<const Node> FuzzyLinker::copies_apart(const Node& node, LinkSink& sink) {
  const auto found = copies_.find(node);
  if (found == copies_.end()) return {&node, 1};
  std::vector<Node>& copies = found->second;
  if (copies.size() > 1) {
    boost::unordered_flat_set<Node> clusters;
    std::erase_if(copies, [&](Node copy) { return !clusters.insert(sink.cluster_of(copy)).second; });
  }
  return copies;
}

// Visits the pairs of their copies that are in two clusters. A visit may join those.
void FuzzyLinker::each_pair_apart(Node a, Node b, LinkSink& sink, FunctionRef<void(Node, Node)> visit) {
  const std::span<const Node> first = copies_apart(a, sink);
  const std::span<const Node> second = a == b ? first : copies_apart(b, sink);
  for (size_t i = 0; i < first.size(); ++i) {
    check_interrupts();
    if (i > 0 && sink.cluster_of(first[i]) == sink.cluster_of(first[0])) continue;
    for (const Node other : second.subspan(a == b ? i + 1 : 0)) {
      if (sink.cluster_of(first[i]) != sink.cluster_of(other))
        visit(std::min(first[i], other), std::max(first[i], other));
    }
  }
}

void FuzzyLinker::link(LinkSink& sink, PairVisitor visit_left) {
  Sorter links(workspace_);
  judge_.finish([&](const fuzzy::ScoredPair& pair, bool is_sure) {
    const ScoredLink link{std::min(pair.a, pair.b), std::max(pair.a, pair.b), pair.bits, is_sure};
    links.add(bytes_of(key_of(link)), bytes_of(link));
  });
  Sorter unmade(workspace_);
  for (Sorter::Reader reader = links.read(); reader.next();) {
    const auto link = load<ScoredLink>(reader.payload());
    bool is_made = link.is_sure;
    if (link.is_sure) {
      each_pair_apart(link.a, link.b, sink,
                      [&](Node a, Node b) { is_made &= sink.link(a, b, fuzzy::probability(link.bits)); });
    }
    if (!is_made) unmade.add({}, reader.payload());
  }
  for (Sorter::Reader reader = unmade.read(); reader.next();) {
    const auto link = load<ScoredLink>(reader.payload());
    const double score = fuzzy::probability(link.bits);
    each_pair_apart(link.a, link.b, sink, [&](Node a, Node b) {
      if (!link.is_sure) sink.doubt(a, b, score);
      visit_left(a, b, score);
    });
  }
}

}  // namespace er::match
