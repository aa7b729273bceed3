// ICU's work on UTF-8 text. A lack of memory is std::bad_alloc, and bytes that are not UTF-8 pass through unchanged.
#pragma once

#include <unicode/utf8.h>
#include <unicode/utypes.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace er {

enum class NormalForm : uint8_t { nfc, nfd, nfkc_casefold };

// Takes linear time on any text, and can be cancelled.
void append_normalized(std::string& out, std::string_view text, NormalForm form);

// ICU remembers a failure to load its tables, so this loads them early, before work has used up the memory.
void load_normal_forms() noexcept;

// Throws if a call of ICU has failed.
void check_icu(UErrorCode status);

// Visits each code point with its bytes. It is negative for bytes that are not UTF-8.
template <typename Visit>
void each_code_point(std::string_view text, Visit visit) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const auto size = static_cast<int32_t>(text.size());
  for (int32_t next = 0; next < size;) {
    const int32_t start = next;
    UChar32 c = 0;
    U8_NEXT(bytes, next, size, c);
    visit(c, text.substr(start, next - start));
  }
}

}  // namespace er
