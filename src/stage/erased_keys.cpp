#include "stage/erased_keys.h"

#include <array>

#include "base/bytes.h"
#include "base/hash.h"

namespace er::stage {

ErasedKeys::ErasedKeys(const catalog::Entity& entity)
    : salt_(entity.marker_row().salt), table_(entity.open(catalog::tables.erased_keys)) {
  if (!table_->empty()) lookup_.emplace(*table_, std::array{catalog::tables.erased_keys.key_hash});
}

bool ErasedKeys::has(std::string_view source, std::string_view key) {
  return lookup_ && lookup_->first({hash_of(salt_, source, key)}) != nullptr;
}

// It hashes UTF-8, and has a fixed byte order, so that it holds wherever a dump is restored.
Datum ErasedKeys::hash_of(std::string_view salt, std::string_view source, std::string_view key) {
  const std::string_view end("\0", 1);
  const Hash128 hash = hash128(concat(salt, end, pg::to_utf8(source), end, pg::to_utf8(key)));
  std::string bytes;
  append_sortable(bytes, hash.high);
  append_sortable(bytes, hash.low);
  return pg::make_text(bytes);
}

}  // namespace er::stage
