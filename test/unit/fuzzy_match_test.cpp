// Training, scoring and grouping together, on generated records.
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "base/error.h"
#include "identity/union_find.h"
#include "match/fuzzy/cohesion.h"
#include "match/fuzzy/learn/train.h"
#include "unit/workspace.h"

namespace er::fuzzy {
namespace {

constexpr size_t plenty = size_t{256} << 20;

struct Row {
  int cluster;
  std::vector<std::string> values;
};
using Rows = std::vector<Row>;

class Generator {
 public:
  size_t below(size_t count) { return random_() % count; }
  bool happens(size_t percent) { return below(100) < percent; }

  // One of `count` words of a vocabulary, the first ones being the commonest.
  std::string word(uint64_t vocabulary, size_t count) {
    std::string text;
    for (uint64_t bits = mix(vocabulary << 32 | below(below(count) + 1)); text.size() < 7; bits /= 26) {
      text += static_cast<char>('a' + bits % 26);
    }
    return text;
  }
  std::string digits(size_t count) {
    std::string text;
    while (text.size() < count) text += static_cast<char>('1' + below(9));
    return text;
  }
  std::string typed(std::string text) {
    if (happens(10)) text.erase(1 + below(text.size() - 1), 1);
    return happens(10) ? "" : text;
  }

 private:
  std::mt19937_64 random_{1};  // NOLINT(cert-msc51-cpp)
};

constexpr std::string_view person_fields =
    "first: name, last: name, born: date, mobile: phone, street: text, town: exact, zip: code";

// Families share a name and a home, and one record in seven has another address.
Rows households(size_t count) {
  Generator make;
  const auto any_home = [&] {
    const std::string zip = make.digits(4);
    return std::array{concat(make.digits(2), " ", make.word(3, 500), " road"), concat("town ", zip.substr(0, 2)), zip};
  };
  Rows rows;
  for (int cluster = 0; rows.size() < count;) {
    const std::string last = make.word(2, 2000);
    const auto home = any_home();
    do {
      const std::string first = make.word(1, 400);
      const std::string born = concat("19", make.digits(2), "-", make.digits(1), "-", 1 + make.below(28));
      const std::string mobile = make.digits(10);
      ++cluster;
      do {
        const auto [street, town, zip] = make.happens(15) ? any_home() : home;
        rows.push_back({cluster,
                        {make.typed(first), make.typed(last), make.happens(10) ? "" : born, make.typed(mobile),
                         make.typed(street), town, zip}});
      } while (make.happens(60));
    } while (make.happens(50));
  }
  return rows;
}

// The members of a range differ in their model number alone, and each seller words the title anew.
Rows products(size_t count) {
  Generator make;
  Rows rows;
  for (int cluster = 0; rows.size() < count;) {
    const std::string brand = make.word(1, 30);
    const std::string range = make.word(2, 5000).substr(0, 3);
    const std::array words{make.word(3, 300), make.word(3, 300), make.word(3, 300), make.word(3, 300)};
    do {
      const std::string number = make.digits(4);
      const size_t price = 100 + make.below(900);
      ++cluster;
      do {
        std::string title = concat(brand, " ", range, make.happens(50) ? "-" : "", number);
        for (const std::string& word : words) title += concat(" ", make.happens(75) ? word : make.word(3, 300));
        rows.push_back({cluster, {title, concat(price + make.below(price / 20))}});
      } while (make.happens(50));
    } while (make.happens(60));
  }
  return rows;
}

Settings settings_of(std::string_view compare) {
  return parse_settings(compare, std::nullopt,
                        [](std::string_view name, std::string_view) { return std::string(name); });
}

struct Outcome {
  Model model;
  std::map<std::pair<uint32_t, uint32_t>, std::pair<float, bool>> pairs;  // with their bits, and whether they link
};

// A record's id is its place in `rows`, whichever way they are read.
Outcome match(std::string_view compare, const Rows& rows, Workspace workspace, bool backwards = false) {
  const Settings settings = settings_of(compare);
  RecordSpool spool(workspace, settings.fields);
  for (uint32_t i = 0; i < rows.size(); ++i) {
    const uint32_t id = backwards ? rows.size() - 1 - i : i;
    spool.add(id, std::vector<std::string_view>(rows[id].values.begin(), rows[id].values.end()));
  }
  Outcome outcome{train(settings, spool, workspace.threads), {}};
  LinkJudge judge(workspace, outcome.model.merge_at);
  std::map<uint32_t, std::vector<uint32_t>> copies;
  score_pairs(
      outcome.model, spool, workspace,
      {[&](std::span<ScoredPair> pairs) { judge.add(pairs); }, [](BlockKey, std::span<const uint32_t>) { return true; },
       [&](std::span<const uint32_t> ids) { copies[ids[0]].assign(ids.begin(), ids.end()); }});
  judge.finish([&](const ScoredPair& pair, bool links) {
    for (const uint32_t a : copies.try_emplace(pair.a, 1, pair.a).first->second) {
      for (const uint32_t b : copies.try_emplace(pair.b, 1, pair.b).first->second) {
        if (pair.a == pair.b && a >= b) continue;
        EXPECT_TRUE(outcome.pairs.emplace(std::minmax(a, b), std::pair(pair.bits, links)).second)
            << "a pair came twice";
      }
    }
  });
  return outcome;
}

double f1_of(std::string_view compare, const Rows& rows) {
  identity::UnionFind clusters(rows.size());
  for (const auto& [ends, score] : match(compare, rows, test::workspace_of(plenty)).pairs) {
    if (score.second) clusters.unite(ends.first, ends.second);
  }
  std::map<std::pair<int64_t, int64_t>, int> seen;
  double right = 0;
  double found_and_due = 0;
  for (Node i = 0; i < rows.size(); ++i) {
    right += seen[{rows[i].cluster, clusters.find(i)}]++;
    found_and_due += seen[{-1, clusters.find(i)}]++;
    found_and_due += seen[{rows[i].cluster, -1}]++;
  }
  return 2 * right / found_and_due;
}

TEST(FuzzyMatch, TellsHousematesApartAndFollowsMoves) {
  for (const size_t count : {500, 5000}) EXPECT_GT(f1_of(person_fields, households(count)), 0.96) << count;
}

TEST(FuzzyMatch, PriorsServeAFewRecords) { EXPECT_GT(f1_of(person_fields, households(50)), 0.85); }

TEST(FuzzyMatch, CopiesDoNotHideHowDuplicatesDiffer) {
  Rows rows;
  for (const Row& row : households(300)) rows.insert(rows.end(), 30, row);
  EXPECT_GT(f1_of(person_fields, rows), 0.95);
}

TEST(FuzzyMatch, TellsProductsApartByTheirModelNumbers) {
  EXPECT_GT(f1_of("title: text, price: number", products(3000)), 0.95);
}

TEST(FuzzyMatch, OrderThreadsAndMemoryChangeNothing) {
  const Rows rows = households(6000);
  const Outcome plain = match(person_fields, rows, test::workspace_of(plenty));
  Workspace cramped = test::workspace_of(size_t{256} << 10);
  cramped.threads = 3;
  const Outcome other = match(person_fields, rows, std::move(cramped), true);
  EXPECT_TRUE(plain.model.pack() == other.model.pack());
  EXPECT_TRUE(plain.pairs == other.pairs);
}

TEST(FuzzyMatch, ScoresJustThePairsThatShareABlock) {
  const Rows rows = households(400);
  const Outcome outcome = match(person_fields, rows, test::workspace_of(plenty));
  const Model model = Model::unpack(outcome.model.pack(), settings_of(person_fields)).value_or(Model());
  Keyer keys_of(model.fields, model.blocks);
  std::vector<std::string> records;
  std::vector<std::vector<BlockKey>> keys;
  std::map<std::pair<uint32_t, uint32_t>, float> due;
  for (uint32_t b = 0; b < rows.size(); ++b) {
    Record::append(records.emplace_back(), model.fields, b,
                   std::vector<std::string_view>(rows[b].values.begin(), rows[b].values.end()));
    Record& record = Record::at(records[b].data());
    set_rarities(model.fields, model.frequencies, record);
    const std::span<const BlockKey> own = keys_of(record);
    keys.emplace_back(own.begin(), own.end());
    for (uint32_t a = 0; a < b; ++a) {
      const float bits = model.weigh(Record::at(records[a].data()), record);
      if (std::ranges::find_first_of(own, keys[a]) != own.end() && bits >= bits_of(model.review_at)) due[{a, b}] = bits;
    }
  }
  decltype(due) found;
  for (const auto& [ends, score] : outcome.pairs) found[ends] = score.first;
  EXPECT_GT(due.size(), 300);
  EXPECT_TRUE(found == due);
}

TEST(FuzzyMatch, RefusesAModelThatIsCutShort) {
  const std::string packed = match(person_fields, households(50), test::workspace_of(plenty)).model.pack();
  const Settings settings = settings_of(person_fields);
  for (size_t size = 0; size < packed.size(); ++size)
    ASSERT_FALSE(Model::unpack(packed.substr(0, size), settings)) << size;
}

TEST(FuzzyMatch, OneWeakLinkDoesNotJoinTwoGroups) {
  std::vector<ScoredPair> pairs;
  const auto link = [&](uint32_t a, uint32_t b, float bits) { pairs.push_back({a, b, a, b, bits}); };
  for (const uint32_t first : {0, 3}) {
    link(first, first + 1, 20);
    link(first, first + 2, 20);
    link(first + 1, first + 2, 20);
  }
  link(2, 3, 1);
  link(5, 6, 1);  // a lone record needs only one
  EXPECT_THAT(find_cohesive(pairs, 0), testing::ElementsAre(true, true, true, true, true, true, false, true));
}

TEST(Parallel, PassesOnWhatATaskThrows) {
  const auto fail_once = [](size_t index, size_t /*worker*/) {
    if (index == 77) throw std::runtime_error("failed");
  };
  EXPECT_THROW(parallel_for(3, 100, fail_once), std::runtime_error);
}

}  // namespace
}  // namespace er::fuzzy
