#include "base/text.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/unicode.h"

namespace er {
namespace {

bool is_space(UChar32 c) {
  constexpr UChar32 zero_width_space = 0x200B;
  constexpr UChar32 byte_order_mark = 0xFEFF;
  if (c < 0x80) return c == ' ' || (c >= '\t' && c <= '\r');
  return u_isUWhiteSpace(c) != 0 || c == zero_width_space || c == byte_order_mark;
}

char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char from : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (ascii_lower(from) == ascii_lower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

bool is_ascii(std::string_view text) {
  uint64_t all = 0;
  if (text.size() >= sizeof all) {
    for (size_t at = 0; at + sizeof all < text.size(); at += sizeof all) all |= load<uint64_t>(text, at);
    all |= load<uint64_t>(text, text.size() - sizeof all);
  } else if (text.size() >= sizeof(uint32_t)) {
    all = load<uint32_t>(text) | load<uint32_t>(text, text.size() - sizeof(uint32_t));
  } else {
    for (const char c : text) all |= static_cast<unsigned char>(c);
  }
  return (all & 0x8080808080808080) == 0;
}

std::string_view trim(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  int32_t start = 0;
  auto end = static_cast<int32_t>(text.size());
  UChar32 c = 0;
  for (int32_t next = start; start < end; start = next) {
    U8_NEXT(bytes, next, end, c);
    if (!is_space(c)) break;
  }
  for (int32_t previous = end; start < end; end = previous) {
    U8_PREV(bytes, start, previous, c);
    if (!is_space(c)) break;
  }
  return text.substr(start, end - start);
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  each_code_point(text, [&](UChar32 c, std::string_view bytes) {
    plain += c >= 0x80 && u_charType(c) == U_SPACE_SEPARATOR ? " " : bytes;
  });
  return plain;
}

void append_composed(std::string& out, std::string_view text) {
  if (is_ascii(text)) {
    out += text;
  } else {
    append_normalized(out, text, NormalForm::nfc);
  }
}

void append_folded(std::string& out, std::string_view text) {
  if (is_ascii(text)) {
    const size_t start = out.size();
    out += text;
    std::transform(text.begin(), text.end(), out.data() + start, ascii_lower);
    return;
  }
  // Unicode's canonical caseless match: decompose, fold, normalise again.
  std::string decomposed;
  append_normalized(decomposed, text, NormalForm::nfd);
  std::string folded;
  icu::StringByteSink<std::string> sink(&folded);
  UErrorCode status = U_ZERO_ERROR;
  icu::CaseMap::utf8Fold(U_FOLD_CASE_DEFAULT, decomposed, sink, nullptr, status);
  check_icu(status);
  append_composed(out, folded);
}

std::string suggest(std::string_view wrong, std::span<const std::string> names, std::string_view plural) {
  if (names.empty()) return concat("There are no ", plural, ".");
  const auto distance = [&](const std::string& name) { return edit_distance(wrong, name); };
  const std::string& nearest = *std::ranges::min_element(names, {}, distance);
  if (distance(nearest) <= std::max<size_t>(1, nearest.size() / 2)) {
    return concat("Did you mean ", quoted_name(nearest), "?");
  }
  return concat("The ", plural, " are: ", join(names), ".");
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

}  // namespace er
