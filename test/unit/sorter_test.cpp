#include "base/sorter.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <random>
#include <stdexcept>

#include "base/interrupt.h"
#include "unit/workspace.h"

namespace er {
namespace {

using test::files_opened;
using test::workspace_of;
using Rows = std::vector<std::pair<std::string, std::string>>;

constexpr size_t plenty = size_t{1} << 30;
constexpr size_t little = size_t{16} << 10;

Rows read_all(Sorter& sorter) {
  Rows rows;
  for (Sorter::Reader reader = sorter.read(); reader.next();) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(reader.payload().data()) % 8, 0U);
    rows.emplace_back(reader.key(), reader.payload());
  }
  return rows;
}

// Each payload is the row's position, which shows whether equal keys kept their order.
bool sorts_as_stable_sort(const std::vector<std::string>& keys, size_t memory, size_t threads = 1) {
  Workspace workspace = workspace_of(memory, threads);
  Sorter sorter(workspace);
  Rows rows;
  for (const std::string& key : keys) {
    rows.emplace_back(key, std::to_string(rows.size()));
    sorter.add(key, rows.back().second);
  }
  std::stable_sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  return sorter.size() == rows.size() && read_all(sorter) == rows && read_all(sorter) == rows;
}

// Few letters make many ties; the lowest and the highest byte are among them.
std::vector<std::string> awkward_keys(size_t count, const std::string& prefix, size_t longest_tail) {
  std::mt19937 random(count + prefix.size());
  std::vector<std::string> keys(count, prefix);
  for (std::string& key : keys) {
    for (size_t tail = random() % (longest_tail + 1); tail > 0; --tail) key += "\0\0a\xff"[random() % 4];
  }
  return keys;
}

RC_GTEST_PROP(Sorter, SortsAnyKeys, (const std::vector<std::string>& keys, bool spill)) {
  RC_ASSERT(sorts_as_stable_sort(keys, spill ? 0 : plenty));
}

TEST(Sorter, SortsKeysWithLongCommonPrefixesAndZeroBytes) {
  for (const size_t prefix : {0, 7, 8, 9, 64, 255, 256, 300}) {
    for (const size_t memory : {plenty, little}) {
      const size_t files_before = files_opened;
      EXPECT_TRUE(sorts_as_stable_sort(awkward_keys(5000, std::string(prefix, 'k'), 20), memory)) << prefix;
      EXPECT_EQ(files_opened > files_before, memory == little);
    }
  }
}

TEST(Sorter, GivesTheSameOrderOnAnyNumberOfThreads) {
  for (const size_t threads : {2, 3}) {
    for (const size_t tail : {0, 1, 12}) {
      EXPECT_TRUE(sorts_as_stable_sort(awkward_keys(70000, "customer-", tail), plenty, threads)) << tail;
    }
  }
}

TEST(Sorter, SortsKeysOfOneSizeThatDifferAtBothEnds) {
  for (const size_t middle : {5, 6, 7, 14, 15}) {
    std::vector<std::string> keys;
    for (size_t i = 0; i < 3000; ++i) {
      keys.push_back("id" + std::to_string(i * 7 % 3) + std::string(middle, '-') + std::to_string(10 + i * 11 % 90));
    }
    EXPECT_TRUE(sorts_as_stable_sort(keys, plenty)) << middle;
  }
}

TEST(Sorter, TellsApartKeysThatDifferOnlyInTrailingZeros) {
  std::vector<std::string> keys(3000);
  for (size_t i = 0; i < keys.size(); ++i) keys[i].resize(i * 7 % 40);
  EXPECT_TRUE(sorts_as_stable_sort(keys, plenty));
  EXPECT_TRUE(sorts_as_stable_sort(keys, little));
}

TEST(Sorter, WithEmptyKeysIsASpool) {
  EXPECT_TRUE(sorts_as_stable_sort(std::vector<std::string>(20000), plenty));
  EXPECT_TRUE(sorts_as_stable_sort(std::vector<std::string>(20000), little));
}

TEST(Sorter, HoldsRowsLargerThanItsBlocksAndBuffers) {
  const std::string large(size_t{3} << 20, 'x');
  for (const size_t memory : {plenty, little}) {
    EXPECT_TRUE(sorts_as_stable_sort({large + "b", "y", large + "a", "", large}, memory));
  }
}

TEST(Sorter, SharesTheWorkspaceAndGivesItBack) {
  Workspace workspace = workspace_of(size_t{8} << 20);
  {
    Sorter first(workspace);
    Sorter second(workspace);
    for (const std::string& key : awkward_keys(100000, "", 10)) {
      first.add(key, std::string(100, 'p'));
      second.add(key, std::string(50, 'p'));
      ASSERT_LE(workspace.memory_used, workspace.memory_limit);
    }
  }
  EXPECT_EQ(workspace.memory_used, 0U);
}

TEST(Sorter, StopsWhenCancelled) {
  Workspace workspace = workspace_of(plenty);
  Sorter sorter(workspace);
  for (const std::string& key : awkward_keys(100, "", 10)) sorter.add(key, "");
  const std::sig_atomic_t pending = 1;
  interrupt_source = {&pending, [] { throw std::runtime_error("cancelled"); }};
  EXPECT_THROW(sorter.read(), std::runtime_error);
  interrupt_source = {};
}

}  // namespace
}  // namespace er
