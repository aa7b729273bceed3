#pragma once

#include "pg/key_text.h"

namespace er::toolbox {

// The text form of keys, whatever the caller's settings.
class KeyPrinter {
 public:
  KeyPrinter(const pg::Columns& columns, const std::vector<size_t>& parts);

  // A text in the current memory, or NULL if every part is.
  pg::Value operator()(pg::RowView row);

 private:
  pg::KeyText text_;
  bool needs_all_settings_;
};

}  // namespace er::toolbox
