#include "match/fuzzy/compare/similarity.h"
#include "base/unicode.h"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <span>

#include "match/fuzzy/compare/field.h"

namespace er::fuzzy {
namespace {

constexpr size_t word_bits = 64;

template <typename T>
using Small = boost::container::small_vector<T, word_bits>;

// For each character, the places where the pattern has it. This one is for short ASCII text: one machine word.
class ShortPattern {
 public:
  template <typename T>
  using PerWord = std::array<T, 1>;

  // Only the entries that will be read are cleared.
  ShortPattern(std::string_view pattern, std::string_view text) {
    for (const char c : text) places_[static_cast<uint8_t>(c)] = 0;
    for (const char c : pattern) places_[static_cast<uint8_t>(c)] = 0;
    for (size_t i = 0; i < pattern.size(); ++i) places_[static_cast<uint8_t>(pattern[i])] |= uint64_t{1} << i;
  }
  template <typename T>
  PerWord<T> per_word() const {
    return {};
  }
  const uint64_t* places(char c) const { return &places_[static_cast<uint8_t>(c)]; }

 private:
  std::array<uint64_t, 128> places_;
};

// The same for any text, with its characters numbered from 1, and 0 for those that only the other text has.
class LongPattern {
 public:
  LongPattern(std::span<const uint32_t> pattern, size_t alphabet)
      : words_((pattern.size() + word_bits - 1) / word_bits), places_((alphabet + 1) * words_) {
    for (size_t i = 0; i < pattern.size(); ++i) {
      places_[pattern[i] * words_ + i / word_bits] |= uint64_t{1} << (i % word_bits);
    }
  }
  template <typename T>
  auto per_word() const {
    return boost::container::small_vector<T, 2>(words_);
  }
  const uint64_t* places(uint32_t c) const { return &places_[c * words_]; }

 private:
  size_t words_;
  Small<uint64_t> places_;
};

// Unlike er::is_ascii this is inlined, which counts for short texts.
bool all_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return U8_IS_SINGLE(c); });
}

// Calls measure(pattern of a, a, b). Neither text is empty.
template <typename Measure>
auto with_pattern(std::string_view a, std::string_view b, Measure measure) {
  if (std::max(a.size(), b.size()) <= word_bits && all_ascii(a) && all_ascii(b))
    return measure(ShortPattern(a, b), a, b);
  Small<UChar32> alphabet;
  each_code_point(a, [&](UChar32 c, std::string_view) { alphabet.push_back(c); });
  std::sort(alphabet.begin(), alphabet.end());
  alphabet.erase(std::unique(alphabet.begin(), alphabet.end()), alphabet.end());
  const auto numbered = [&](std::string_view text) {
    Small<uint32_t> numbers;
    each_code_point(text, [&](UChar32 c, std::string_view) {
      const auto found = std::lower_bound(alphabet.begin(), alphabet.end(), c);
      numbers.push_back(found != alphabet.end() && *found == c ? found - alphabet.begin() + 1 : 0);
    });
    return numbers;
  };
  const Small<uint32_t> pattern = numbered(a);
  return measure(LongPattern({pattern.data(), pattern.size()}, alphabet.size()), pattern, numbered(b));
}

// Hyyrö's algorithm: a column of the distance matrix is kept as the places where it goes up and down.
template <typename Pattern, typename Text>
size_t count_edits(const Pattern& pattern, const Text& a, const Text& b) {
  struct MatrixColumn {
    uint64_t up = ~uint64_t{0};
    uint64_t down = 0;
    uint64_t level = 0;  // where the diagonal does not rise
    uint64_t equal = 0;
  };
  auto columns = pattern.template per_word<MatrixColumn>();
  const size_t last = (a.size() - 1) % word_bits;
  size_t distance = a.size();
  for (const auto c : b) {
    const uint64_t* places = pattern.places(c);
    uint64_t rise_in = 1;
    uint64_t fall_in = 0;
    uint64_t swap_in = 0;
    uint64_t rise = 0;
    uint64_t fall = 0;
    for (MatrixColumn& column : columns) {
      const uint64_t equal = *places++;
      const uint64_t swappable = ~column.level & equal;
      const uint64_t swapped = (swappable << 1 | swap_in) & column.equal;
      const uint64_t start = equal | fall_in;
      const uint64_t level = (((start & column.up) + column.up) ^ column.up) | start | column.down | swapped;
      rise = column.down | ~(level | column.up);
      fall = level & column.up;
      const uint64_t risen = rise << 1 | rise_in;
      column = {(fall << 1 | fall_in) | ~(level | risen), risen & level, level, equal};
      rise_in = rise >> (word_bits - 1);
      fall_in = fall >> (word_bits - 1);
      swap_in = swappable >> (word_bits - 1);
    }
    distance += (rise >> last & 1) - (fall >> last & 1);
  }
  return distance;
}

// The bits of one word that stand for places before `end`.
uint64_t places_before(size_t end, size_t word) {
  if (end <= word * word_bits) return 0;
  return end >= (word + 1) * word_bits ? ~uint64_t{0} : (uint64_t{1} << (end % word_bits)) - 1;
}

template <typename Pattern, typename Text>
double measure_jaro_winkler(const Pattern& pattern, const Text& a, const Text& b) {
  const size_t reach = std::max<size_t>(std::max(a.size(), b.size()) / 2, 1) - 1;
  auto taken = pattern.template per_word<uint64_t>();
  Small<typename Text::value_type> matched;
  for (size_t i = 0; i < b.size(); ++i) {
    for (size_t word = 0; word < taken.size(); ++word) {
      const uint64_t window = places_before(i + reach + 1, word) & ~places_before(i - std::min(i, reach), word);
      const uint64_t free = pattern.places(b[i])[word] & window & ~taken[word];
      if (free == 0) continue;
      taken[word] |= free & -free;
      matched.push_back(b[i]);
      break;
    }
  }
  if (matched.empty()) return 0;

  size_t out_of_order = 0;
  auto next = matched.begin();
  for (size_t word = 0; word < taken.size(); ++word) {
    for (uint64_t rest = taken[word]; rest != 0; rest &= rest - 1) {
      out_of_order += a[word * word_bits + std::countr_zero(rest)] != *next++;
    }
  }
  const auto share = [](size_t part, size_t whole) { return static_cast<double>(part) / static_cast<double>(whole); };
  const size_t count = matched.size();
  const double jaro = (share(count, a.size()) + share(count, b.size()) + share(count - out_of_order / 2, count)) / 3;
  const auto prefix = std::min<ptrdiff_t>(std::ranges::mismatch(a, b).in1 - a.begin(), 4);
  return jaro > 0.7 ? jaro + 0.1 * static_cast<double>(prefix) * (1 - jaro) : jaro;
}

// The characters of a text as a set of 64 bits. Several characters share each bit.
uint64_t character_set(std::string_view text) {
  uint64_t set = 0;
  for (const char c : text) set |= uint64_t{1} << ((c ^ (c >> 1 & 32)) & 63);
  return set;
}

}  // namespace

size_t character_count(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return !U8_IS_TRAIL(c); });
}

size_t edit_distance(std::string_view a, std::string_view b) {
  // A common prefix and suffix need no edits, and similar texts have little left without them.
  while (!a.empty() && !b.empty() && a.front() == b.front() && U8_IS_SINGLE(a.front())) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  while (!a.empty() && !b.empty() && a.back() == b.back() && U8_IS_SINGLE(a.back())) {
    a.remove_suffix(1);
    b.remove_suffix(1);
  }
  if (a.empty() || b.empty()) return character_count(a) + character_count(b);
  return with_pattern(a, b, [](const auto&... arguments) { return count_edits(arguments...); });
}

size_t few_edits(std::string_view a, std::string_view b) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > 8) return many_edits;
  uint64_t only_a = character_set(a);
  uint64_t only_b = character_set(b);
  const uint64_t both = only_a & only_b;
  const auto has_many = [&](uint64_t set) {
    set &= ~both;
    set &= set - 1;
    return (set & (set - 1)) != 0;
  };
  // If one ASCII text has three characters that the other lacks, they are at least three edits apart.
  const bool far = has_many(only_a) || has_many(only_b) || a.size() > b.size() + 2 || b.size() > a.size() + 2;
  return far && all_ascii(a) && all_ascii(b) ? many_edits : std::min(edit_distance(a, b), many_edits);
}

bool same_digits(std::string_view a, std::string_view b) {
  for (const char *x = a.begin(), *y = b.begin();; ++x, ++y) {
    x = std::find_if(x, a.end(), is_digit);
    y = std::find_if(y, b.end(), is_digit);
    if (x == a.end() || y == b.end()) return x == a.end() && y == b.end();
    if (*x != *y) return false;
  }
}

double jaro_winkler(std::string_view a, std::string_view b) {
  if (a == b) return 1;
  if (a.empty() || b.empty()) return 0;
  return with_pattern(a, b, [](const auto&... arguments) { return measure_jaro_winkler(arguments...); });
}

}  // namespace er::fuzzy
