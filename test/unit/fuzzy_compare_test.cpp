#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "match/fuzzy/compare/agreement.h"
#include "match/fuzzy/compare/similarity.h"
#include "match/fuzzy/frequencies.h"

namespace er::fuzzy {
namespace {

using Letters = std::vector<int>;

// Few letters, so that texts are alike; the last two take several bytes.
std::string spelled(const Letters& letters) {
  static const std::array<std::string, 5> alphabet{"a", "b", "c", "é", "東"};
  std::string text;
  for (const int letter : letters) text += alphabet[letter];
  return text;
}

Letters any_letters(int alphabet_size) {
  return *rc::gen::scale(2, rc::gen::container<Letters>(rc::gen::resize(100, rc::gen::inRange(0, alphabet_size))));
}

size_t naive_edit_distance(const Letters& a, const Letters& b) {
  std::vector cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      cost[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      cost[i][j] =
          std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

double naive_jaro_winkler(const Letters& a, const Letters& b) {
  if (a == b) return 1;
  const auto reach = std::max<ptrdiff_t>(std::max(std::ssize(a), std::ssize(b)) / 2 - 1, 0);
  std::vector<bool> taken(b.size());
  Letters matched;
  for (ptrdiff_t i = 0; i < std::ssize(a); ++i) {
    for (ptrdiff_t j = std::max<ptrdiff_t>(i - reach, 0); j <= i + reach && j < std::ssize(b); ++j) {
      if (taken[j] || a[i] != b[j]) continue;
      taken[j] = true;
      matched.push_back(a[i]);
      break;
    }
  }
  if (matched.empty()) return 0;
  double out_of_order = 0;
  for (size_t j = 0, next = 0; j < b.size(); ++j) {
    if (taken[j] && b[j] != matched[next++]) ++out_of_order;
  }
  const auto count = static_cast<double>(matched.size());
  const double jaro = (count / static_cast<double>(a.size()) + count / static_cast<double>(b.size()) +
                       (count - std::floor(out_of_order / 2)) / count) /
                      3;
  const auto prefix = static_cast<double>(std::min<ptrdiff_t>(std::ranges::mismatch(a, b).in1 - a.begin(), 4));
  return jaro > 0.7 + 1e-12 ? jaro + prefix / 10 * (1 - jaro) : jaro;
}

RC_GTEST_PROP(FuzzyCompare, KernelsAgreeWithTheTextbook, (bool is_ascii)) {
  const Letters a = any_letters(is_ascii ? 3 : 5);
  const Letters b = any_letters(is_ascii ? 3 : 5);
  RC_ASSERT(edit_distance(spelled(a), spelled(b)) == naive_edit_distance(a, b));
  const double due = naive_jaro_winkler(a, b);
  RC_PRE(std::abs(due - 0.7) > 1e-9);
  RC_ASSERT(std::abs(jaro_winkler(spelled(a), spelled(b)) - due) < 1e-9);
}

std::vector<Agreement> agreements_of(const RuleFields& fields, const std::vector<std::string>& a,
                                     const std::vector<std::string>& b) {
  const TermTable rare{.unlisted = 100};
  const auto prepared = [&](const std::vector<std::string>& values) {
    std::string bytes;
    Record::append(bytes, fields, 0, std::vector<std::string_view>(values.begin(), values.end()));
    set_rarities(fields, Frequencies(fields.size(), {rare, rare, rare}), Record::at(bytes.data()));
    return bytes;
  };
  std::vector<Agreement> agreements(fields.size());
  compare(fields, Record::at(prepared(a).data()), Record::at(prepared(b).data()), agreements.data());
  return agreements;
}

// Bytes that are no UTF-8 come from SQL_ASCII databases.
RC_GTEST_PROP(FuzzyCompare, EitherOrderGivesTheSameForAnyBytes, ()) {
  const auto piece = rc::gen::element<std::string>("a", "ann", "lee", "1", "20", "1980", "kdl40", " ", "-", "/", ".",
                                                   "@", "'", "é", "東", "\xff", "\xe6", "\x80", std::string(130, 'x'));
  const auto any_values = [&](size_t count) {
    std::vector<std::string> values(count);
    for (std::string& value : values) {
      const size_t size = *rc::gen::element<size_t>(0, 1, 1, 2, 3, 5, 150);
      for (const std::string& next : *rc::gen::container<std::vector<std::string>>(size, piece)) value += next;
    }
    return values;
  };
  RuleFields fields;
  for (size_t i = 0; i < 2 * kind_names.size(); ++i) fields.push_back({.column = {}, .kind = static_cast<Kind>(i / 2)});
  const std::vector<std::string> a = any_values(fields.size());
  const std::vector<std::string> b = any_values(fields.size());
  const std::vector<Agreement> one_way = agreements_of(fields, a, b);
  const std::vector<Agreement> other_way = agreements_of(fields, b, a);
  for (size_t f = 0; f < fields.size(); ++f) {
    RC_ASSERT(name_of(one_way[f].level) == name_of(other_way[f].level));
    RC_ASSERT(one_way[f].rarity == other_way[f].rarity);
  }
}

TEST(FuzzyCompare, FindsNamesInEachOthersFields) {
  const RuleFields fields{{"first", Kind::name}, {"last", Kind::name}};
  for (const Agreement agreement : agreements_of(fields, {"Maria", "Novak"}, {"Novak", "Marja"})) {
    EXPECT_EQ(agreement.level, Level::swapped);
  }
}

}  // namespace
}  // namespace er::fuzzy
