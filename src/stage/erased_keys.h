#pragma once

#include <optional>
#include <string>

#include "catalog/entity.h"
#include "pg/lookup.h"

namespace er::stage {

// The records that er.erase removed, known only by salted hashes of their keys.
class ErasedKeys {
 public:
  explicit ErasedKeys(const catalog::Entity& entity);

  bool empty() const { return !lookup_; }
  bool has(std::string_view source, std::string_view key);

  // A bytea, in the current memory.
  static Datum hash_of(std::string_view salt, std::string_view source, std::string_view key);

 private:
  std::string salt_;
  std::unique_ptr<pg::Table> table_;
  std::optional<pg::Lookup> lookup_;
};

}  // namespace er::stage
