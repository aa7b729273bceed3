#include "match/fuzzy/compare/agreement.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <tuple>
#include <utility>

#include "match/fuzzy/compare/field.h"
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

Agreement compare_words(const FieldValue& a, const FieldValue& b, Rarity rarity) {
  const WordOverlap shared = overlap(a, b);
  const Level level = shared.numbers_clash && shared.cosine >= 0.5  ? Level::digit
                      : shared.cosine >= 0.85 || shared.is_complete ? Level::close
                      : shared.cover >= 0.99                        ? Level::part
                      : shared.cosine >= 0.6                        ? Level::similar
                      : shared.cosine >= 0.4                        ? Level::distant
                      : shared.cosine >= 0.2                        ? Level::faint
                                                                    : Level::different;
  return {level, std::min(rarity, shared.rarity)};
}

struct Code {
  std::string_view text;
  Rarity rarity = 0;
};

Code rarest_code(const FieldValue& value) {
  Code code;
  if (std::ranges::all_of(value.words, [](const Word& word) { return word.code_rarity == 0; })) return code;
  value.each_code([&](std::string_view text, const Word& first) {
    if (first.code_rarity > 0) code = {text, first.code_rarity};
  });
  return code;
}

// Whether the code begins a word of the value, and its last number ends there too.
bool has_code(const FieldValue& value, std::string_view code) {
  bool found = false;
  value.each_word([&](std::string_view word, const Word&) {
    if (found || code.empty() || !std::string_view(word.data(), value.text.end()).starts_with(code)) return;
    const char* end = word.data() + code.size();
    found = end == value.text.end() || !is_digit(*end) || !is_digit(code.back());
    value.each_word([&](std::string_view next, const Word&) { found = found || next.data() == end; });
  });
  return found;
}

// Names and texts. `part` is an initial, a short form, or some of the other's words.
Agreement compare_text(const FieldValue& a, const FieldValue& b, Rarity rarity) {
  const auto [shorter, longer] = std::minmax(a.text, b.text, [](auto x, auto y) { return x.size() < y.size(); });
  const size_t edits = few_edits(a.text, b.text);
  const size_t length = edits < many_edits ? std::max(character_count(a.text), character_count(b.text)) : 0;
  if (edits == 1 && length >= 3) return {same_digits(a.text, b.text) ? Level::typo : Level::digit, rarity};
  if (edits == 2 && length >= 6 && same_digits(a.text, b.text)) return {Level::close, rarity};
  if (a.words.size() > 1 || b.words.size() > 1) return compare_words(a, b, rarity);
  if (longer.starts_with(shorter)) return {Level::part, rarity};
  const double similarity = jaro_winkler(std::min(a.text, b.text), std::max(a.text, b.text));
  if (similarity >= 0.85) return {Level::similar, rarity};
  if (similarity >= 0.72) return {Level::distant, rarity};
  return {a.text.front() == b.text.front() && (a.text.front() & 0x80) == 0 ? Level::faint : Level::different, rarity};
}

// Texts that share a model number agree, however else they are worded. Texts with different ones do not.
Agreement heed_codes(const FieldValue& a, const FieldValue& b, Agreement by_words) {
  const Code code_a = rarest_code(a);
  const Code code_b = rarest_code(b);
  const Rarity shared =
      std::max(has_code(b, code_a.text) ? code_a.rarity : 0, has_code(a, code_b.text) ? code_b.rarity : 0);
  if (shared > 0)
    return by_words.level == Level::typo || by_words.level == Level::close ? by_words : Agreement{Level::code, shared};
  const bool clash = code_a.rarity > 0 && code_b.rarity > 0;
  return clash && by_words.level <= Level::distant ? Agreement{Level::digit, by_words.rarity} : by_words;
}

// `typo` is one slip of a digit, or day and month changing places.
Level compare_dates(std::string_view a, std::string_view b) {
  const size_t edits = few_edits(a, b);
  if (edits == 1) return Level::typo;
  if (a.size() != 8 || b.size() != 8) return a.starts_with(b) || b.starts_with(a) ? Level::part : Level::different;
  const bool year = a.substr(0, 4) == b.substr(0, 4);
  if (year && a.substr(4, 2) == b.substr(6) && a.substr(6) == b.substr(4, 2)) return Level::typo;
  if (year) return edits == 2 ? Level::close : Level::distant;
  return edits == 2 ? Level::similar : Level::different;
}

// `part` is the same mailbox at another domain.
Level compare_emails(std::string_view a, std::string_view b) {
  const size_t edits = few_edits(a, b);
  if (edits == 1) return same_digits(a, b) ? Level::typo : Level::digit;
  const std::string_view box_a = a.substr(0, a.find('@'));
  const std::string_view box_b = b.substr(0, b.find('@'));
  if (edits == 2) return same_digits(a, b) ? Level::close : Level::similar;
  if (box_a == box_b) return Level::part;
  if (few_edits(box_a, box_b) < std::min(many_edits, std::min(box_a.size(), box_b.size()) / 3)) return Level::similar;
  return edit_distance(a, b) * 5 <= std::min(a.size(), b.size()) ? Level::distant : Level::different;
}

// `part` is a number with and without its prefix or suffix; `distant` has the same first half.
Level compare_codes(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  const size_t edits = few_edits(a, b);
  if (edits == 1 && b.size() >= 3) return Level::typo;
  if (a.size() >= 5 && (b.ends_with(a) || b.starts_with(a))) return Level::part;
  if (edits == 2 && b.size() >= 6) return Level::close;
  const size_t half = (b.size() + 1) / 2;
  return half >= 3 && a.substr(0, half) == b.substr(0, half) ? Level::distant : Level::different;
}

Level compare_numbers(std::string_view a, std::string_view b) {
  const auto parse = [](std::string_view text) {
    double number = NAN;
    return std::from_chars(text.begin(), text.end(), number).ptr == text.end() ? number : NAN;
  };
  const double x = parse(a);
  const double y = parse(b);
  const double gap = std::abs(x - y) / std::max(std::abs(x), std::abs(y));
  if (x == y || gap <= 0.01) return Level::close;
  if (gap <= 0.05) return Level::similar;
  if (gap <= 0.2) return Level::distant;
  return std::max(a.size(), b.size()) >= 3 && few_edits(a, b) == 1 ? Level::digit : Level::different;
}

bool same(const FieldValue& a, const FieldValue& b) { return a.hash == b.hash && a.text == b.text; }

Agreement compare_values(Kind kind, const FieldValue& a, const FieldValue& b) {
  if (a.text.empty() || b.text.empty()) return {};
  const Rarity rarity = std::min(a.rarity, b.rarity);
  if (same(a, b)) return {Level::exact, rarity};
  switch (kind) {
    case Kind::name:
      return compare_text(a, b, rarity);
    case Kind::text:
      return heed_codes(a, b, compare_text(a, b, rarity));
    case Kind::date:
      return {compare_dates(a.text, b.text), rarity};
    case Kind::email:
      return {compare_emails(a.text, b.text), rarity};
    case Kind::phone:
    case Kind::code:
      return {compare_codes(a.text, b.text), rarity};
    case Kind::number:
      return {compare_numbers(a.text, b.text), rarity};
    default:
      return {Level::different, rarity};
  }
}

bool is_unlike(Level level) { return level >= Level::distant; }

// Looks for the values of two fields of one kind in each other's place.
void compare_across(const Record& a, const Record& b, size_t f, size_t g, Agreement* agreements) {
  const auto across = [&](const Record& x, const Record& y) -> Agreement {
    const FieldValue first = x[f];
    const FieldValue second = y[g];
    if (first.text.empty() || second.text.empty()) return {};
    const bool alike = same(first, second) || (std::min(first.text.size(), second.text.size()) >= 4 &&
                                               few_edits(first.text, second.text) == 1);
    return {alike ? Level::swapped : Level::different, std::min(first.rarity, second.rarity)};
  };
  Agreement one = across(a, b);
  Agreement other = across(b, a);
  if (std::tie(other.level, one.rarity) < std::tie(one.level, other.rarity)) std::swap(one, other);
  if (one.level != Level::swapped) return;
  if (agreements[f].level == Level::missing) std::swap(f, g);
  agreements[f] = one;
  agreements[g] = other;
}

}  // namespace

WordOverlap overlap(const FieldValue& a, const FieldValue& b) {
  if (b.text < a.text) return overlap(b, a);
  struct PairedWords {
    explicit PairedWords(const FieldValue& value) {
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
  PairedWords x(a);
  PairedWords y(b);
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

void compare(const RuleFields& fields, const Record& a, const Record& b, Agreement* agreements) {
  for (size_t f = 0; f < fields.size(); ++f) {
    agreements[f] = fields[f].compared ? compare_values(fields[f].kind, a[f], b[f]) : Agreement();
  }
  for (size_t f = 0; f < fields.size(); ++f) {
    if (!has_words(fields[f].kind)) continue;
    for (size_t g = f + 1; g < fields.size() && is_unlike(agreements[f].level); ++g) {
      if (fields[g].kind == fields[f].kind && is_unlike(agreements[g].level)) compare_across(a, b, f, g, agreements);
    }
  }
}

}  // namespace er::fuzzy
