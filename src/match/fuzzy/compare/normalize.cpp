#include "match/fuzzy/compare/field.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"
#include "base/unicode.h"

namespace er::fuzzy {
namespace {

// Latin letters that Unicode does not take apart into a base and an accent.
std::string_view plain_spelling(UChar32 c) {
  static constexpr std::pair<UChar32, std::string_view> spellings[] = {
      {U'æ', "ae"}, {U'œ', "oe"}, {U'ø', "o"}, {U'ł', "l"}, {U'đ', "d"},
      {U'ð', "d"},  {U'þ', "th"}, {U'ı', "i"}, {U'’', "'"}, {U'ʼ', "'"}};
  for (const auto& [letter, spelling] : spellings) {
    if (letter == c) return spelling;
  }
  return {};
}

// Folded, without accents, with ASCII's digits, and with a space for any other character that is no letter.
// Marks that spell a sound, as in Devanagari or kana, are not accents.
std::string simplified(std::string_view value) {
  std::string folded;
  append_normalized(folded, value, NormalForm::nfkc_casefold);
  std::string decomposed;
  append_normalized(decomposed, folded, NormalForm::nfd);

  std::string letters;
  each_code_point(decomposed, [&](UChar32 c, std::string_view bytes) {
    if (c < 0x80) {
      letters += c < 0 ? ' ' : static_cast<char>(c);
    } else if (const std::string_view plain = plain_spelling(c); !plain.empty()) {
      letters += plain;
    } else if (u_isdigit(c) != 0) {
      letters += static_cast<char>('0' + u_charDigitValue(c));
    } else if (u_hasBinaryProperty(c, UCHAR_IDEOGRAPHIC) != 0) {
      letters.append(" ").append(bytes).append(" ");  // each is a word, in a script without spaces
    } else if ((U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) == 0) {
      letters += ' ';
    } else if (ublock_getCode(c) != UBLOCK_COMBINING_DIACRITICAL_MARKS) {
      letters += bytes;
    }
  });
  std::string composed;
  append_composed(composed, letters);
  return composed;
}

// Each byte in lower case, or 0 if it is no part of a letter or digit.
constexpr std::array<char, 256> letter_table = [] {
  std::array<char, 256> table{};
  for (int c = 0; c < 256; ++c) {
    if (c >= 0x80 || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) table[c] = static_cast<char>(c);
    if (c >= 'A' && c <= 'Z') table[c] = static_cast<char>(c - 'A' + 'a');
  }
  return table;
}();

char letter(char c) { return letter_table[static_cast<uint8_t>(c)]; }

// Appends `translate` of each byte, where that is not 0.
template <typename Translate>
void append_translated(std::string& out, std::string_view value, Translate translate) {
  const size_t start = out.size();
  out += value;
  char* end = out.data() + start;
  for (const char c : value) {
    *end = translate(c);
    end += *end != 0;
  }
  out.resize(end - out.data());
}

// O'Neil and 2.5 are one word each. A number begins a word, so that KDL40, KDL-40 and KDL 40 are the same two.
void append_words(std::string& out, std::string_view value) {
  const size_t start = out.size();
  out.resize(start + 2 * value.size());
  char* end = out.data() + start;
  char last = ' ';
  for (size_t at = 0; at < value.size(); ++at) {
    const char c = letter(value[at]);
    if (c == 0) {
      const bool is_point = value[at] == '.' && is_digit(last) && at + 1 < value.size() && is_digit(value[at + 1]);
      if (end == out.data() + start || value[at] == '\'' || is_point) continue;
      if (last != ' ') *end++ = '-';
      if (value[at] != '-' && value[at] != '/') end[-1] = ' ';
      last = ' ';
      continue;
    }
    if (is_digit(c) && last != ' ' && !is_digit(last)) *end++ = '-';
    *end++ = last = c;
  }
  if (last == ' ' && end != out.data() + start) --end;
  out.resize(end - out.data());
}

// Three numbers become eight digits, the year first and the day last. A time of day is dropped.
void append_date(std::string& out, std::string_view value) {
  std::array<std::string_view, 3> parts;
  const char* at = value.begin();
  for (std::string_view& part : parts) {
    const char* start = std::find_if(at, value.end(), letter);
    at = std::find_if_not(start, value.end(), is_digit);
    part = {start, at};
  }
  if (parts[2].size() == 4) parts = {parts[2], parts[1], parts[0]};
  const auto is_short = [](std::string_view part) { return part.size() == 1 || part.size() == 2; };
  if (parts[0].size() != 4 || !is_short(parts[1]) || !is_short(parts[2])) return append_translated(out, value, letter);
  for (const std::string_view part : parts) {
    if (part.size() == 1) out += '0';
    out += part;
  }
}

void append_number(std::string& out, std::string_view value) {
  value = trim(value);
  double number = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
  if (error != std::errc() || end != value.end() || value.find_first_of("eE") != std::string_view::npos) {
    return append_folded(out, value);
  }
  // The digits stay as they are, since a double cannot hold all of a long number's.
  if (value.find('.') != std::string_view::npos) {
    value = value.substr(0, value.find_last_not_of('0') + 1);
    if (value.ends_with('.')) value.remove_suffix(1);
  }
  while (value.size() > 1 && value[0] == '0' && is_digit(value[1])) value.remove_prefix(1);
  append_folded(out, number == 0 ? "0" : value);
}

void append_simple(std::string& out, Kind kind, std::string_view value) {
  switch (kind) {
    case Kind::name:
    case Kind::text:
      return append_words(out, value);
    case Kind::date:
      return append_date(out, value);
    case Kind::email:
      return append_translated(out, value, [](char c) { return c == '@' ? c : letter(c); });
    case Kind::phone:  // leading zeros are a prefix for dialling
      value.remove_prefix(std::min(value.find_first_of("123456789"), value.size()));
      return append_translated(out, value, [](char c) { return is_digit(c) ? c : '\0'; });
    default:
      return append_translated(out, value, letter);
  }
}

}  // namespace

void append_normal_form(std::string& out, Kind kind, std::string_view value) {
  if (kind == Kind::exact) return append_folded(out, trim(value));
  if (kind == Kind::number) return append_number(out, value);
  if (is_ascii(value)) return append_simple(out, kind, value);
  append_simple(out, kind, simplified(value));
}

}  // namespace er::fuzzy
