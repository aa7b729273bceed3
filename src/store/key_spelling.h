#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pg/lookup.h"
#include "store/entity.h"

namespace er::store {

// A key is stored as text, and a number has several: 7 becomes 7.00 when its column's scale is widened. This finds the
// text under which an equal key is stored, so that its record keeps both that text and its ID.
class KeySpelling {
 public:
  // For the dataset's keys, as they are made of these `parts` of `columns`. It is null if no part is of type numeric.
  static std::unique_ptr<KeySpelling> of(const Entity& entity, const Dataset& dataset, const pg::Columns& columns,
                                         const std::vector<size_t>& parts);

  KeySpelling(const Entity& entity, const Dataset& dataset, std::vector<bool> is_number);

  // The equal key that a record has; else a shorter one that `was_erased` accepts; else the key itself.
  // It is valid until the next call.
  std::string_view as_stored(std::string_view source, std::string_view key,
                             FunctionRef<bool(std::string_view)> was_erased);

 private:
  // The key's text up to the last digit of a number that counts, and the zeros that follow it, perhaps after a point.
  struct Piece {
    std::string_view text;
    std::string_view zeros;
    bool has_point;
  };

  void split(std::string_view key);
  bool complete(std::string start, size_t piece);
  bool find_erased(FunctionRef<bool(std::string_view)> was_erased);
  std::string_view first_from(std::string_view key);

  std::vector<bool> is_number_;
  pg::Arena memory_;
  std::unique_ptr<pg::Table> records_;
  std::optional<pg::Lookup> by_key_;
  Datum source_ = 0;
  std::vector<Piece> pieces_;
  std::string_view tail_;  // what follows the last piece
  std::string found_;
};

}  // namespace er::store
