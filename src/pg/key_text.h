#pragma once

#include <string>
#include <vector>

#include "pg/row.h"

namespace er::pg {

// The text form of a key: one part is its own text, and several are written as SQL writes a row, (a,"b c",).
// The caller pins the formats.
class KeyText {
 public:
  // With `tidy`, a part loses its outer space and takes Unicode's composed form.
  KeyText(const Columns& columns, std::vector<size_t> parts, bool tidy = false);

  // Valid until the next call. Empty if every part is NULL.
  std::optional<std::string_view> operator()(RowView row);

  // The same, but a blank part counts as NULL.
  std::optional<std::string_view> unless_missing(RowView row);

 private:
  std::optional<std::string_view> write(RowView row, bool blank_is_null);

  std::vector<size_t> parts_;
  std::vector<Printer> printers_;
  bool tidy_;
  std::string text_;
};

// Without outer space, and in Unicode's composed form. A changed text goes into the current memory.
std::string_view tidied(std::string_view text);

}  // namespace er::pg
