// Followers must find what trying every pair would, with work that grows as the block does.
#include "match/followers.h"

#include <gtest/gtest.h>

#include <random>

#include "identity/clusters.h"

namespace er::test {
namespace {

using identity::Clusters;
using match::Followers;

struct CountingSink final : LinkSink {
  explicit CountingSink(Clusters start) : clusters(std::move(start)) {}

  Node cluster_of(Node node) override { return ++calls, clusters.cluster_of(node); }
  bool link(Node a, Node b, std::optional<double> /*score*/) override { return ++calls, clusters.link(a, b); }
  bool could_link(Node a, Node b) override { return ++calls, clusters.could_link(a, b); }
  void doubt(Node /*a*/, Node /*b*/, std::optional<double> /*score*/) override {}
  std::optional<Barrier> barrier_between(Node a, Node b) override { return ++calls, clusters.barrier_between(a, b); }
  Barrier::Side side_of(Node node, Barrier barrier) override { return ++calls, clusters.side_of(node, barrier); }

  Clusters clusters;
  size_t calls = 0;
};

// As a key rule does. Node n is in block n % block_count.
void link_blocks(CountingSink& sink, Node count, Node block_count, Followers::Skip skip) {
  Followers followers(count, skip, sink);
  for (Node first = 0; first < block_count; ++first) {
    std::vector<Node> block;
    for (Node node = first; node < count; node += block_count) block.push_back(node);
    followers.add_block(block);
  }
  for (Node a = 0; a < count; ++a) {
    std::vector<Node> joined;
    const bool refusals_last =
        followers.for_each_of(a, [&](Node b) { return sink.link(a, joined.emplace_back(b), {}); });
    if (!refusals_last || skip != Followers::Skip::retired) continue;
    for (const Node b : joined) followers.retire(b);
  }
}

Clusters random_clusters(std::mt19937& random, Node count) {
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  Clusters clusters(count);
  for (uint32_t columns = below(3); columns > 0; --columns) {
    std::vector<uint32_t> values(count);
    const uint32_t distinct = 1 + below(count);
    for (uint32_t& value : values) value = below(8) == 0 ? 0 : 1 + below(distinct);
    clusters.add_conflict_column(values);
  }
  clusters.reserve_marks(2);
  const bool has_marks = below(2) == 0;
  for (Node node = 0; node < count; ++node) {
    if (has_marks && below(8) != 0) clusters.mark(node, below(2));
    if (below(50) == 0) clusters.exclude(node);
  }
  for (uint32_t decision = below(4); decision > 0; --decision) {
    for (uint32_t links = below(20); links > 0; --links) clusters.link(below(count), below(count), true);
    const uint32_t sides = 1 + below(count);
    for (uint32_t members = below(2 * count); members > 0; --members)
      clusters.keep_apart(below(count), decision, 1 + below(sides));
  }
  for (uint32_t links = below(count / 2); links > 0; --links) clusters.link(below(count), below(count));
  return clusters;
}

TEST(Followers, LinkAsEveryPairInOrderWould) {
  constexpr Node count = 150;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    Clusters expected = random_clusters(random, count);
    CountingSink sink(expected);
    const Node block_count = 1 + random() % 3;
    for (Node a = 0; a < count; ++a) {
      for (Node b = a + block_count; b < count; b += block_count) expected.link(a, b);
    }
    link_blocks(sink, count, block_count, seed % 2 == 0 ? Followers::Skip::retired : Followers::Skip::own_cluster);
    ASSERT_EQ(std::move(sink.clusters).take(), std::move(expected).take()) << "seed " << seed;
  }
}

void expect_linear_work(FunctionRef<void(Clusters&, Node count)> constrain,
                        const std::vector<Followers::Skip>& skips = {Followers::Skip::retired,
                                                                     Followers::Skip::own_cluster}) {
  for (const auto skip : skips) {
    const auto calls_for = [&](Node count) {
      CountingSink sink{Clusters(count)};
      constrain(sink.clusters, count);
      link_blocks(sink, count, 1, skip);
      return sink.calls;
    };
    EXPECT_LT(calls_for(10'000), 15 * calls_for(1'000));
  }
}

TEST(Followers, WorkIsLinearWithoutBarriers) {
  expect_linear_work([](Clusters&, Node) {});
}

TEST(Followers, WorkIsLinearAmongConflicts) {
  expect_linear_work([](Clusters& clusters, Node count) {
    std::vector<uint32_t> values(count);
    for (Node node = 0; node < count; ++node) values[node] = node % 3 == 0 ? 0 : 1 + node % (count / 2);
    clusters.add_conflict_column(values);
  });
}

// Under a condition no node retires, and as nodes take sides one by one the work grows with the power 1.5.
TEST(Followers, WorkIsLinearBetweenDuplicateFreeSources) {
  expect_linear_work(
      [](Clusters& clusters, Node count) {
        clusters.reserve_marks(2);
        for (Node node = 0; node < count; ++node) clusters.mark(node, node < count / 2 ? 0 : 1);
      },
      {Followers::Skip::retired});
}

TEST(Followers, WorkIsLinearAfterARejection) {
  expect_linear_work([](Clusters& clusters, Node count) {
    for (Node node = 0; node < count; ++node) clusters.keep_apart(node, 1, node + 1);
  });
}

}  // namespace
}  // namespace er::test
