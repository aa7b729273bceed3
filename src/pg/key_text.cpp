#include "pg/key_text.h"

#include "base/text.h"

extern "C" {
#include <mb/pg_wchar.h>
}

namespace er::pg {
namespace {

void append_part(std::string& out, std::string_view part) {
  if (!part.empty() && part.find_first_of("\"\\(), \t\n\v\f\r") == std::string_view::npos) {
    out += part;
    return;
  }
  out += '"';
  for (const char c : part) out.append(c == '"' || c == '\\' ? 2 : 1, c);
  out += '"';
}

}  // namespace

KeyText::KeyText(const Columns& columns, std::vector<size_t> parts, bool tidy) : parts_(std::move(parts)), tidy_(tidy) {
  for (const size_t part : parts_) printers_.emplace_back(columns[part].type);
}

std::optional<std::string_view> KeyText::operator()(RowView row) { return write(row, false); }
std::optional<std::string_view> KeyText::unless_missing(RowView row) { return write(row, true); }

std::optional<std::string_view> KeyText::write(RowView row, bool blank_is_null) {
  text_.clear();
  bool has_part = false;
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (parts_.size() > 1) text_ += i == 0 ? '(' : ',';
    const Value value = row[parts_[i]];
    if (!value) continue;
    const std::string_view part = tidy_ ? tidied(printers_[i](*value)) : printers_[i](*value);
    if (blank_is_null && is_blank(part)) continue;
    if (parts_.size() == 1) return text_ = part;
    append_part(text_, part);
    has_part = true;
  }
  if (!has_part) return std::nullopt;
  return text_ += ')';
}

std::string_view tidied(std::string_view text) {
  if (is_ascii(text) || GetDatabaseEncoding() != PG_UTF8) return trimmed(text);
  std::string composed;
  append_composed(composed, trim(text));
  return view_of(make_text(composed));
}

}  // namespace er::pg
