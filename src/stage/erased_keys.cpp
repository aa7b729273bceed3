#include "stage/erased_keys.h"

#include <array>

#include "base/bytes.h"
#include "base/hash.h"

namespace er::stage {

ErasedKeys::ErasedKeys(const store::Entity& entity)
    : salt_(entity.settings().text("salt")), table_(entity.open("er_erased_keys", {{"key_hash", BYTEAOID}})) {
  if (!table_->empty()) lookup_.emplace(*table_, std::array{size_t{0}});
}

bool ErasedKeys::has(std::string_view source, std::string_view key) {
  return lookup_ && lookup_->first({hash_of(salt_, source, key)}) != nullptr;
}

// Of UTF-8, and in a fixed byte order, so that it holds wherever a dump is restored.
Datum ErasedKeys::hash_of(std::string_view salt, std::string_view source, std::string_view key) {
  const std::string_view end("\0", 1);
  const Hash128 hash = hash128(concat(salt, end, pg::to_utf8(source), end, pg::to_utf8(key)));
  std::string bytes;
  append_sortable(bytes, hash.high);
  append_sortable(bytes, hash.low);
  return pg::make_text(bytes);
}

}  // namespace er::stage
