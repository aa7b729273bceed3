#include "store/key_spelling.h"

#include "base/interrupt.h"
#include "store/bookkeeping.h"

namespace er::store {

bool KeySpelling::has_numeric_part(const pg::Columns& columns, const std::vector<size_t>& parts) {
  return std::ranges::any_of(parts, [&](size_t part) { return pg::base_type(columns[part].type) == NUMERICOID; });
}

KeySpelling::KeySpelling(const View& view, const catalog::Dataset& dataset, const pg::Columns& columns,
                         const std::vector<size_t>& parts) {
  for (const size_t part : parts) {
    const Oid type = pg::base_type(columns[part].type);
    is_number_.push_back(type == NUMERICOID || type == INT2OID || type == INT4OID || type == INT8OID);
  }
  if (std::ranges::count(is_number_, true) == 0) return;
  if (has_numeric_part(columns, parts) || !Applied(view).stamp_of(subject).empty()) records_.emplace(view, dataset);
}

std::optional<std::string_view> KeySpelling::find_stored(std::string_view source, std::string_view key) {
  if (!records_ || records_->is_unfilled()) return std::nullopt;
  memory_.reset();
  const pg::AllocateIn scope(memory_);
  source_ = pg::make_text(source);
  if (first_from(key) == key) return key;
  split(key);
  return complete({}, 0) ? std::optional<std::string_view>(found_) : std::nullopt;
}

// Counts through the combinations of how many zeros each number has.
std::optional<std::string_view> KeySpelling::find_if(std::string_view key,
                                                     FunctionRef<bool(std::string_view)> is_wanted) {
  constexpr size_t most_tries = 1000;
  constexpr size_t most_added_zeros = 10;
  split(key);
  for (size_t combination = 0; combination < most_tries; ++combination) {
    size_t rest = combination;
    found_.clear();
    for (const Piece& piece : pieces_) {
      const size_t choices = piece.zero_count + most_added_zeros + 1;
      found_ += piece.with_zeros(rest % choices);
      rest /= choices;
    }
    if (rest > 0) break;
    if (is_wanted(found_.append(tail_))) return found_;
  }
  return std::nullopt;
}

std::string_view KeySpelling::shortest(std::string_view key) {
  return *find_if(key, [](std::string_view) { return true; });
}

std::string KeySpelling::Piece::with_zeros(size_t count) const {
  return std::string(text).append(has_point || count == 0 ? "" : ".").append(count, '0');
}

// Several parts are written as a row, in which only a comma outside of quotes ends a part.
void KeySpelling::split(std::string_view key) {
  pieces_.clear();
  const bool is_row = is_number_.size() > 1;
  size_t taken = 0;
  size_t start = is_row ? 1 : 0;
  for (size_t part = 0; part < is_number_.size() && start < key.size(); ++part) {
    size_t end = start;
    for (bool is_quoted = false; end < key.size() - (is_row ? 1 : 0) && (is_quoted || key[end] != ','); ++end)
      is_quoted = is_quoted != (key[end] == '"');
    std::string_view number = key.substr(start, end - start);
    if (is_number_[part] && !number.empty()) {
      if (number.find('.') != std::string_view::npos) number = number.substr(0, number.find_last_not_of('0') + 1);
      if (number.ends_with('.')) number.remove_suffix(1);
      const size_t cut = start + number.size();
      const auto zero_count = static_cast<size_t>(std::ranges::count(key.substr(cut, end - cut), '0'));
      pieces_.push_back({key.substr(taken, cut - taken), number.find('.') != std::string_view::npos, zero_count});
      taken = end;
    }
    start = end + 1;
  }
  tail_ = key.substr(taken);
}

// Looks for a stored key that begins with `start`, and goes on with the remaining pieces and any zeros after them.
bool KeySpelling::complete(const std::string& start, size_t piece) {
  check_interrupts();
  if (piece == pieces_.size()) {
    found_ = concat(start, tail_);
    return first_from(found_) == found_;
  }
  for (size_t zeros = 0;; ++zeros) {
    const std::string longer = start + pieces_[piece].with_zeros(zeros);
    if (!first_from(longer).starts_with(longer)) return false;
    if (complete(longer, piece + 1)) return true;
  }
}

// The least stored key of the source that is not before this one. It is empty if there is none.
std::string_view KeySpelling::first_from(std::string_view key) {
  const pg::StoredRow* record = records_->first_from(tables.records.by_key, {source_, pg::make_text(key)});
  return record == nullptr ? std::string_view() : records_->layout().key_of(*record);
}

}  // namespace er::store
