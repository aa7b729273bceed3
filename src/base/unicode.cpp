#include "base/unicode.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include <array>
#include <map>
#include <new>
#include <stdexcept>

#include "base/error.h"
#include "base/parallel.h"

namespace er {
namespace {

constexpr size_t piece_size = 256;

// In the order of NormalForm.
constexpr std::array normalizers{icu::Normalizer2::getNFCInstance, icu::Normalizer2::getNFDInstance,
                                 icu::Normalizer2::getNFKCCasefoldInstance};

// The text's start, up to the first place from `piece_size` on where a cut does not change the normal form.
std::string_view first_piece(std::string_view text, const icu::Normalizer2& normalizer) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t end = piece_size; end < text.size(); ++end) {
    if (U8_IS_TRAIL(bytes[end])) continue;
    size_t next = end;
    UChar32 c = 0;
    U8_NEXT(bytes, next, text.size(), c);
    if (c < 0 || normalizer.hasBoundaryBefore(c) != 0) return text.substr(0, end);
    Tasks::checkpoint();
  }
  return text;
}

// Decomposes the text, and sorts each run of combining marks by their classes. ICU would sort them by insertion, in
// time that grows with the square of the run's length.
std::string with_sorted_marks(std::string_view text, const icu::Normalizer2& normalizer) {
  std::string sorted;
  std::map<uint8_t, std::string> marks_by_class;
  const auto end_run = [&] {
    for (const auto& entry : marks_by_class) sorted += entry.second;
    marks_by_class.clear();
  };
  const auto add = [&](UChar32 c, std::string_view bytes) {
    const uint8_t mark_class = c < 0 ? 0 : normalizer.getCombiningClass(c);
    if (mark_class == 0) end_run();
    (mark_class == 0 ? sorted : marks_by_class[mark_class]) += bytes;
  };
  each_code_point(text, [&](UChar32 c, std::string_view bytes) {
    Tasks::checkpoint();
    icu::UnicodeString parts;
    if (c < 0 || normalizer.getDecomposition(c, parts) == 0) return add(c, bytes);
    std::string decomposed;
    each_code_point(parts.toUTF8String(decomposed), add);
  });
  end_run();
  return sorted;
}

}  // namespace

void append_normalized(std::string& out, std::string_view text, NormalForm form) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = normalizers.at(static_cast<size_t>(form))(status);
  check_icu(status);
  icu::StringByteSink<std::string> sink(&out);
  std::string sorted;
  while (!text.empty()) {
    std::string_view piece = first_piece(text, *normalizer);
    text.remove_prefix(piece.size());
    if (piece.size() > 2 * piece_size) piece = sorted = with_sorted_marks(piece, *normalizer);
    normalizer->normalizeUTF8(0, {piece.data(), static_cast<int32_t>(piece.size())}, sink, nullptr, status);
    check_icu(status);
    if (!text.empty()) Tasks::checkpoint();
  }
}

void load_normal_forms() noexcept {
  UErrorCode status = U_ZERO_ERROR;  // A failure comes back when the form is used.
  for (const auto load : normalizers) load(status);
}

void check_icu(UErrorCode status) {
  if (status == U_MEMORY_ALLOCATION_ERROR) throw std::bad_alloc();
  if (U_FAILURE(status) != 0) throw std::runtime_error(concat("ICU failed: ", u_errorName(status)));
}

}  // namespace er
