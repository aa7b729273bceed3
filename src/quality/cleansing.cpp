#include "quality/cleansing.h"

#include <unicode/casemap.h>
#include <unicode/translit.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/blocks.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/unicode.h"

namespace er::quality {
namespace {

// As each_code_point, but it can be cancelled.
template <typename Visit>
void for_each_character(std::string_view text, Visit visit) {
  each_code_point(text, [&](UChar32 c, std::string_view bytes) {
    check_interrupts();
    visit(c, bytes);
  });
}

bool is_printable_ascii(UChar32 c) { return c > ' ' && c < 0x7F; }

// Joiners are left out of this: they are part of the spelling in Persian and in the scripts of India.
bool is_invisible(UChar32 c) {
  constexpr std::array<UChar32, 4> breaks{0xAD, 0x200B, 0x2060, 0xFEFF};
  return u_charType(c) == U_CONTROL_CHAR || u_hasBinaryProperty(c, UCHAR_BIDI_CONTROL) != 0 ||
         std::ranges::count(breaks, c) > 0;
}

bool is_mark(UChar32 c) { return u_charType(c) == U_NON_SPACING_MARK; }

bool ends_with_mark(std::string_view text) {
  UChar32 last = 0;
  each_code_point(text.substr(text.size() - std::min<size_t>(text.size(), U8_MAX_LENGTH)),
                  [&](UChar32 c, std::string_view) { last = c; });
  return is_mark(last);
}

// ICU's transliterators do not check their allocations: without memory they crash, or silently lose text.
void require_free_memory(size_t bytes) { allocate_block(bytes); }

std::unique_ptr<icu::Transliterator> make_unaccenter() {
  require_free_memory(size_t{8} << 20);
  UParseError position{};
  UErrorCode status = U_ZERO_ERROR;
  std::unique_ptr<icu::Transliterator> made(icu::Transliterator::createFromRules(
      u"er", u":: NFKD; [[:Latin:][:Greek:]] { [:Mn:]+ > ; :: NFC; :: Latin-ASCII;", UTRANS_FORWARD, position, status));
  check_icu(status);
  return made;
}

// A few letters at a time, as ICU edits its text in place, in time that grows with the square of the length.
std::string without_accents(std::string_view text) {
  constexpr size_t piece_size = 256;
  static const std::unique_ptr<icu::Transliterator> unaccenter = make_unaccenter();
  std::string result;
  std::string piece;
  const auto convert_piece = [&] {
    require_free_memory(size_t{64} << 10);
    icu::UnicodeString letters = icu::UnicodeString::fromUTF8(piece);
    unaccenter->transliterate(letters);
    letters.toUTF8String(result);
    piece.clear();
  };
  // A piece ends inside a run of marks only if the run is very long. If its start was dropped, so is the rest.
  bool drops_marks = false;
  for_each_character(text, [&](UChar32 c, std::string_view bytes) {
    drops_marks = drops_marks && is_mark(c);
    if (c < 0 || piece.size() >= (is_mark(c) ? 2 : 1) * piece_size) {
      convert_piece();
      drops_marks = is_mark(c) && !ends_with_mark(result);
    }
    if (!drops_marks) (c < 0 ? result : piece) += bytes;
  });
  convert_piece();
  return result;
}

std::string folded_case(std::string_view text) {
  std::string folded;
  append_folded(folded, text);
  return folded;
}

bool is_dotted(std::string_view part) {
  return !part.empty() && part.front() != '.' && part.back() != '.' && part.find("..") == std::string_view::npos;
}

// What a country's callers dial before a national number, and leave out after the country's code.
std::string_view trunk_prefix(int country_code, std::string_view number) {
  constexpr std::array zero_is_part_of_number{39, 225, 229, 241, 242, 378, 379};
  if (country_code == 1) return number.size() == 11 ? "1" : "";
  if (country_code == 7) return number.size() == 11 ? "8" : "";
  if (country_code == 36) return "06";
  return std::ranges::count(zero_is_part_of_number, country_code) > 0 ? "" : "0";
}

}  // namespace

std::string clean_space(std::string_view text) {
  std::string words;
  bool has_gap = false;
  for_each_character(text, [&](UChar32 c, std::string_view bytes) {
    if (c >= 0 && !is_printable_ascii(c)) {
      const bool is_space = u_isUWhiteSpace(c) != 0;
      has_gap = has_gap || is_space;
      if (is_space || is_invisible(c)) return;
    }
    if (std::exchange(has_gap, false) && !words.empty()) words += ' ';
    words += bytes;
  });
  if (is_ascii(words)) return words;
  std::string composed;
  append_composed(composed, words);
  return composed;
}

std::string fold(std::string_view text) {
  const std::string words = clean_space(text);
  return folded_case(is_ascii(words) ? words : clean_space(without_accents(words)));
}

std::string digits(std::string_view text) {
  std::string found;
  for_each_character(text, [&](UChar32 c, std::string_view) {
    if (c >= 0 && u_isdigit(c) != 0) found += static_cast<char>('0' + u_charDigitValue(c));
  });
  return found;
}

std::string clean_email(std::string_view text) {
  constexpr size_t longest = 254;
  constexpr std::string_view scheme = "mailto:";
  std::string cleaned = clean_space(text);
  if (is_ascii(cleaned)) {
    cleaned = folded_case(cleaned);
  } else {
    // Not folded, as straße.de and strasse.de are two domains.
    const std::string written = std::exchange(cleaned, {});
    icu::StringByteSink<std::string> sink(&cleaned);
    UErrorCode status = U_ZERO_ERROR;
    icu::CaseMap::utf8ToLower("", 0, written, sink, nullptr, status);
    check_icu(status);
  }
  std::string_view address = cleaned;
  if (const size_t open = address.find('<'); open != std::string_view::npos && address.ends_with('>')) {
    address = trim(address.substr(open + 1, address.size() - open - 2));
  }
  if (address.starts_with(scheme)) address.remove_prefix(scheme.size());
  const size_t at = address.find('@');
  if (at == std::string_view::npos || address.size() > longest) return {};
  const std::string_view domain = address.substr(at + 1);
  const bool is_address = is_dotted(address.substr(0, at)) && is_dotted(domain) &&
                          domain.find('.') != std::string_view::npos && domain.find('@') == std::string_view::npos &&
                          address.find_first_of(" \"(),:;<>[\\]") == std::string_view::npos;
  return is_address ? std::string(address) : "";
}

std::string clean_phone(std::string_view text, std::optional<int> country_code) {
  constexpr size_t shortest = 7;
  constexpr size_t longest = 15;  // E.164
  std::string written = fold(text);
  // The number ends where a word begins after its first digit: an extension, or a note.
  const size_t first = std::min(written.find_first_of("0123456789"), written.size());
  written.resize(std::min(written.find_first_of("#;,abcdefghijklmnopqrstuvwxyz", first), written.size()));
  const bool has_plus = written.find('+') < first;
  if (const size_t zero = written.find("(0)"); zero != std::string::npos && zero > first) written.erase(zero, 3);

  std::string number = digits(written);
  const std::string_view exit_code = country_code == 1 ? "011" : country_code == 61 ? "0011" : "00";
  const bool is_international = has_plus || number.starts_with(exit_code);
  if (!has_plus && is_international) number.erase(0, exit_code.size());
  if (!is_international && country_code && number.size() >= shortest - 1) {
    if (const std::string_view trunk = trunk_prefix(*country_code, number); number.starts_with(trunk)) {
      number.erase(0, trunk.size());
    }
    number.insert(0, std::to_string(*country_code));
  }
  if (number.size() < shortest || number.size() > longest) return {};
  if (!is_international && !country_code) return number;
  return number.front() == '0' ? "" : "+" + number;
}

}  // namespace er::quality
