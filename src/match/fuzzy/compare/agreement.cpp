#include "match/fuzzy/compare/agreement.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <tuple>
#include <utility>

#include "match/fuzzy/compare/normalize.h"
#include "match/fuzzy/compare/similarity.h"
#include "match/fuzzy/compare/word_overlap.h"

namespace er::fuzzy {
namespace {

Agreement compare_words(const Value& a, const Value& b, Rarity rarity) {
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

Code rarest_code(const Value& value) {
  Code code;
  if (std::ranges::all_of(value.words, [](const Word& word) { return word.code_rarity == 0; })) return code;
  value.each_code([&](std::string_view text, const Word& first) {
    if (first.code_rarity > 0) code = {text, first.code_rarity};
  });
  return code;
}

// Whether the code begins a word of the value, and its last number ends there too.
bool has_code(const Value& value, std::string_view code) {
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
Agreement compare_text(const Value& a, const Value& b, Rarity rarity) {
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

// Two texts with one model number name one thing, however else they are worded; with two they name two.
Agreement heed_codes(const Value& a, const Value& b, Agreement by_words) {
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

bool same(const Value& a, const Value& b) { return a.hash == b.hash && a.text == b.text; }

Agreement compare_values(Kind kind, const Value& a, const Value& b) {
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
    const Value first = x[f];
    const Value second = y[g];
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

void compare(const Fields& fields, const Record& a, const Record& b, Agreement* agreements) {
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
