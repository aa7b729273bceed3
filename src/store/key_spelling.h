#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/records.h"

namespace er::store {

// A key is stored as text, and a number has several: 7 becomes 7.00 when its column's scale is widened. This finds the
// text under which an equal key is stored, so that its record keeps both that text and its ID.
class KeySpelling {
 public:
  // The subject in er_applied that is set once a key of type numeric has been loaded. Until then no integer can be
  // stored with a point, so keys of integers need no lookup.
  static constexpr const char* subject = "numeric keys";
  static bool has_numeric_part(const pg::Columns& columns, const std::vector<size_t>& parts);

  // For the dataset's keys, as they are made of these `parts` of `columns`.
  KeySpelling(const View& view, const catalog::Dataset& dataset, const pg::Columns& columns,
              const std::vector<size_t>& parts);

  bool is_needed() const { return records_.has_value(); }
  void see_own_writes() {
    if (records_) records_->see_own_writes();
  }

  // Each of these gives a text of an equal key, valid until the next call. find_stored finds none unless is_needed.
  std::optional<std::string_view> find_stored(std::string_view source, std::string_view key);
  std::optional<std::string_view> find_if(std::string_view key, FunctionRef<bool(std::string_view)> is_wanted);
  std::string_view shortest(std::string_view key);

 private:
  // The key's text up to the last digit of a number that counts. Zeros may follow, after a point if it has none.
  struct Piece {
    std::string with_zeros(size_t count) const;

    std::string_view text;
    bool has_point;
    size_t zero_count;  // in the key as it was given
  };

  void split(std::string_view key);
  bool complete(const std::string& start, size_t piece);
  std::string_view first_from(std::string_view key);

  std::vector<bool> is_number_;
  pg::Arena memory_;
  std::optional<Records> records_;
  Datum source_ = 0;
  std::vector<Piece> pieces_;
  std::string_view tail_;  // what follows the last piece
  std::string found_;
};

}  // namespace er::store
