#include "match/fuzzy/compare/word_overlap.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "match/fuzzy/compare/similarity.h"

namespace er::fuzzy {
namespace {

// As Ltd is of Limited.
bool is_contraction(std::string_view part, std::string_view whole) {
  if (part.size() > 4 || part.size() + 2 > whole.size() || part.front() != whole.front() || part.back() != whole.back())
    return false;
  size_t at = 0;
  for (const char c : whole) at += at < part.size() && c == part[at] ? 1 : 0;
  return at == part.size() && part.substr(1).find_first_of("aeiou0123456789") == std::string_view::npos;
}

// How much two unequal words count as one. Numbers that differ at all are different numbers.
float likeness(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  if (a.front() == b.front() && b.starts_with(a)) return is_digit(b[a.size()]) ? 0 : a.size() < 3 ? 0.6F : 0.8F;
  if (is_contraction(a, b)) return 0.8F;
  if (a.size() < 3 || (a.front() != b.front() && a.back() != b.back())) return 0;
  const size_t edits = few_edits(a, b);
  if (edits == many_edits || edits > character_count(b) / 4 || !same_digits(a, b)) return 0;
  return edits == 1 ? 0.9F : 0.7F;
}

}  // namespace

WordOverlap overlap(const Value& a, const Value& b) {
  if (b.text < a.text) return overlap(b, a);
  struct Side {
    explicit Side(const Value& value) {
      value.each_word([&](std::string_view text, const Word& word) {
        starts[count] = text.data();
        weights[count] = static_cast<float>(word.rarity + 1);
        total += weights[count++];
      });
      starts[count] = value.text.data() + value.text.size();
    }
    std::string_view operator[](size_t i) const { return {starts[i], starts[i + 1]}; }
    bool is_free(size_t i) const { return (paired >> i & 1) == 0; }
    bool has_free_number() const {
      for (size_t i = 0; i < count; ++i) {
        if (is_free(i) && is_digit(*starts[i])) return true;
      }
      return false;
    }
    void pair(size_t i, float likeness) {
      paired |= uint64_t{1} << i;
      covered += weights[i];
      shared += weights[i] * likeness;
    }

    std::array<const char*, most_words + 1> starts;
    std::array<float, most_words> weights;
    size_t count = 0;
    uint64_t paired = 0;
    float total = 0;
    float covered = 0;
    float shared = 0;
  };
  Side x(a);
  Side y(b);
  float rarity = 0;
  size_t real_words = 0;  // that paired off as more than initials
  const auto pair_off = [&](auto measure) {
    for (size_t i = 0; i < x.count; ++i) {
      for (size_t j = 0; j < y.count && x.is_free(i); ++j) {
        const float alike = y.is_free(j) ? measure(x[i], y[j]) : 0;
        if (alike == 0) continue;
        // A misspelt word is rare by accident, so both count as the commoner.
        const float weight = std::min(x.weights[i], y.weights[j]);
        x.total -= std::exchange(x.weights[i], weight) - weight;
        y.total -= std::exchange(y.weights[j], weight) - weight;
        x.pair(i, alike);
        y.pair(j, alike);
        rarity += weight * alike;
        real_words += std::min(x[i].size(), y[j].size()) >= (alike == 1 ? 2 : 3) ? 1 : 0;
      }
    }
  };
  pair_off([](std::string_view p, std::string_view q) { return p.front() == q.front() && p == q ? 1.0F : 0.0F; });
  pair_off(likeness);
  const auto [less_covered, more_covered] = std::minmax({x.covered / x.total, y.covered / y.total});
  return {x.shared / std::sqrt(x.total * y.total), real_words > 0 ? more_covered : 0,
          static_cast<Rarity>(std::min(rarity, float{UINT8_MAX})), less_covered >= 0.99F && real_words > 1,
          x.has_free_number() && y.has_free_number()};
}

}  // namespace er::fuzzy
