#include "survive/text_length.h"

#include "base/text.h"
#include "pg/guard.h"

extern "C" {
#include <mb/pg_wchar.h>
}

namespace er::survive {

int32_t length_of(std::string_view text) {
  const auto size = static_cast<int32_t>(text.size());
  if (is_ascii(text)) return size;
  return pg::call([&] { return pg_mbstrlen_with_len(text.data(), size); });
}

}  // namespace er::survive
