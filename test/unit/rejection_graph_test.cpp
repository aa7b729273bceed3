#include "quality/rejection_graph.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "workspace.h"

namespace er::quality {
namespace {

using Graph = RejectionGraph;
using enum Graph::Version;

// So little memory that a large graph spills.
Workspace workspace = test::workspace_of(size_t{64} << 10);

struct GraphWithRecords : Graph {
  explicit GraphWithRecords(size_t count) : Graph(workspace) {
    while (size() < count) add_version(add_record(), incoming);
  }
};

void spread(Graph& graph) {
  graph.spread([](const Graph::Fall& a, const Graph::Fall& b) {
    return std::tie(a.root, a.dependency) < std::tie(b.root, b.dependency);
  });
}

TEST(RejectionGraph, ACycleStandsUntilOneOfItFalls) {
  GraphWithRecords graph(3);
  for (Graph::Record record = 0; record < 3; ++record) graph.add_dependency(record, incoming, (record + 1) % 3, 0);
  spread(graph);
  for (Graph::Record record = 0; record < 3; ++record) EXPECT_FALSE(graph.is_lost(record));

  graph.add_fault(1, incoming, 7);
  spread(graph);
  for (Graph::Record record = 0; record < 3; ++record) EXPECT_EQ(graph.shown_fall(record).root, 7U);
}

TEST(RejectionGraph, TheNearestRootIsNamed) {
  GraphWithRecords graph(4);
  graph.add_fault(0, incoming, 1);
  graph.add_fault(3, incoming, 2);
  graph.add_dependency(1, incoming, 0, 10);
  graph.add_dependency(2, incoming, 1, 11);
  graph.add_dependency(2, incoming, 3, 12);
  spread(graph);
  EXPECT_EQ(graph.shown_fall(2).root, 2U);
  EXPECT_EQ(graph.shown_fall(2).dependency, 12U);
}

TEST(RejectionGraph, AGoodStoredVersionStopsTheSpread) {
  GraphWithRecords graph(2);
  graph.add_fault(0, incoming, 1);
  graph.add_version(0, stored);
  graph.add_dependency(1, incoming, 0, 0);
  spread(graph);
  EXPECT_FALSE(graph.fall(1, incoming));
}

TEST(RejectionGraph, WhatDependsOnAnUnknownRecordIsItsOwnRoot) {
  GraphWithRecords graph(2);
  graph.add_dependency(0, incoming, graph.add_record(), 9);
  graph.add_dependency(1, incoming, 0, 0);
  spread(graph);
  EXPECT_EQ(graph.shown_fall(1).root, 9U);
}

TEST(RejectionGraph, AChainOfAMillionFalls) {
  constexpr Graph::Record length = 1'000'000;
  GraphWithRecords graph(length);
  for (Graph::Record record = 1; record < length; ++record) graph.add_dependency(record - 1, incoming, record, 0);
  graph.add_fault(length - 1, incoming, 5);
  spread(graph);
  EXPECT_EQ(graph.shown_fall(0).root, 5U);
}

RC_GTEST_PROP(RejectionGraph, AgreesWithRepeatedPassesInAnyOrder, ()) {
  constexpr Graph::Record count = 12;
  enum State { absent, faulty, good };
  const auto any_record = rc::gen::inRange<Graph::Record>(0, count);
  auto states = *rc::gen::container<std::vector<int>>(2 * count, rc::gen::element<int>(absent, faulty, good, good));
  auto edges = *rc::gen::scale(0.3, rc::gen::container<std::vector<std::tuple<Graph::Record, bool, Graph::Record>>>(
                                        rc::gen::tuple(any_record, rc::gen::arbitrary<bool>(), any_record)));
  std::array<Graph, 2> graphs{Graph(workspace), Graph(workspace)};
  for (Graph& graph : graphs) {
    while (graph.size() < count) graph.add_record();
    for (uint32_t i = 0; i < 2 * count; ++i) {
      if (states[i] == good) graph.add_version(i / 2, static_cast<Graph::Version>(i % 2));
      if (states[i] == faulty) graph.add_fault(i / 2, static_cast<Graph::Version>(i % 2), i);
    }
    for (const auto& [from, version, to] : edges) graph.add_dependency(from, version ? stored : incoming, to, to);
    spread(graph);
    std::ranges::reverse(edges);
  }

  const auto is_lost = [&](size_t record) { return states[2 * record] != good && states[2 * record + 1] != good; };
  for (size_t pass = 0; pass < states.size(); ++pass) {
    for (const auto& [from, version, to] : edges) {
      if (int& state = states[2 * from + (version ? 1 : 0)]; state == good && is_lost(to)) state = faulty;
    }
  }
  for (uint32_t i = 0; i < 2 * count; ++i) {
    const Graph::Fall fall = graphs[0].fall(i / 2, static_cast<Graph::Version>(i % 2));
    RC_ASSERT(static_cast<bool>(fall) == (states[i] == faulty));
    RC_ASSERT(fall.root == graphs[1].fall(i / 2, static_cast<Graph::Version>(i % 2)).root);
    RC_ASSERT(graphs[0].is_lost(i / 2) == is_lost(i / 2));
  }
}

}  // namespace
}  // namespace er::quality
