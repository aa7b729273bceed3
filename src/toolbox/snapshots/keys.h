#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "pg/canonical.h"
#include "pg/key_text.h"
#include "pg/settings.h"

namespace er::toolbox {

// Reads the keys of rows, as bytes that are the same just when the keys are equal.
class KeyReader {
 public:
  KeyReader(const pg::Columns& columns, std::vector<size_t> parts)
      : parts_(std::move(parts)), end_(static_cast<int>(std::ranges::max(parts_)) + 1) {
    for (const size_t part : parts_) forms_.emplace_back(columns[part], pg::Canonical::Text::exact);
  }

  // Valid until the next call. Empty if every part is NULL. The row is taken apart only as far as its key.
  std::optional<std::string_view> operator()(TupleTableSlot* slot) {
    if (slot->tts_nvalid < end_) pg::call([&] { slot_getsomeattrs(slot, end_); });
    const pg::RowView row{slot->tts_values, slot->tts_isnull};
    if (std::ranges::all_of(parts_, [&](size_t part) { return row.nulls[part]; })) return std::nullopt;
    const pg::FixedFormats formats;
    bytes_.clear();
    for (size_t i = 0; i < parts_.size(); ++i) forms_[i].append(bytes_, row[parts_[i]]);
    return bytes_;
  }

 private:
  std::vector<size_t> parts_;
  int end_;
  std::vector<pg::Canonical> forms_;
  std::string bytes_;
};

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
