// Random series of batches against a reference. The environment may set:
//   MODEL_SEED    the first seed
//   MODEL_SERIES  the number of series of each kind
//   MODEL_MOVES   the moves in a series
//   MODEL_SHRINK  if set, a series that fails is cut down to the moves that it needs
#include <gtest/gtest.h>

#include <fstream>
#include <numeric>

#include "model/series.h"

namespace er::test {
namespace {

struct Failure {
  std::string message;
  std::string script;
  std::vector<unsigned> moves;  // up to the one that failed
};

std::optional<Failure> play(const Options& options, unsigned seed, const std::vector<unsigned>& moves) {
  Series series(options, seed);
  for (auto move = moves.begin(); move != moves.end(); ++move) {
    try {
      series.play(*move);
    } catch (const std::exception& error) {
      return Failure{error.what(), series.script(), {moves.begin(), move + 1}};
    }
  }
  return std::nullopt;
}

// Leaves out ever shorter stretches of moves, wherever the series still fails without them.
Failure shrink(const Options& options, unsigned seed, Failure failure) {
  for (ptrdiff_t stretch = std::ssize(failure.moves) / 2; stretch > 0; stretch /= 2) {
    for (ptrdiff_t end = std::ssize(failure.moves) - 1; end >= stretch;) {
      std::vector<unsigned> fewer = failure.moves;
      fewer.erase(fewer.begin() + end - stretch, fewer.begin() + end);
      failure = play(options, seed, fewer).value_or(failure);
      end = std::min(end - stretch, std::ssize(failure.moves) - 1);
    }
  }
  return failure;
}

void test_series(const Options& options, unsigned series_count) {
  const unsigned first = std::stoul(setting("MODEL_SEED", "1"));
  const unsigned count = std::stoul(setting("MODEL_SERIES", std::to_string(series_count)));
  std::vector<unsigned> moves(std::stoul(setting("MODEL_MOVES", "200")));
  std::iota(moves.begin(), moves.end(), 0);
  for (unsigned seed = first; seed < first + count; ++seed) {
    std::optional<Failure> failure = play(options, seed, moves);
    if (!failure) continue;
    if (!setting("MODEL_SHRINK", "").empty()) failure = shrink(options, seed, *failure);
    const std::string path =
        concat("build/model_", testing::UnitTest::GetInstance()->current_test_info()->name(), "_", seed, ".sql");
    std::ofstream(path) << failure->script;
    ADD_FAILURE() << "Seed " << seed << ", after " << path << ":\n" << failure->message;
  }
}

TEST(Model, Runs) { test_series({}, 6); }
TEST(Model, Stewards) { test_series({.has_stewards = true}, 10); }
TEST(Model, SmallChangesToManyRecords) { test_series({.background = 300}, 2); }
TEST(Model, StewardsAmongManyRecords) { test_series({.background = 300, .has_stewards = true}, 3); }
TEST(Model, References) { test_series({.has_stewards = true, .has_references = true}, 6); }
TEST(Model, ReferencesAmongManyRecords) { test_series({.background = 300, .has_references = true}, 2); }
TEST(Model, Fuzzy) { test_series({.has_stewards = true, .has_fuzzy_rule = true}, 3); }
TEST(Model, FuzzyAmongManyRecords) {
  test_series({.background = 300, .has_stewards = true, .has_fuzzy_rule = true}, 2);
}

}  // namespace
}  // namespace er::test
