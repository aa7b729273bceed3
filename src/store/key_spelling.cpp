#include "store/key_spelling.h"

#include <array>

#include "base/interrupt.h"
#include "pg/value_order.h"

namespace er::store {

std::unique_ptr<KeySpelling> KeySpelling::of(const Entity& entity, const Dataset& dataset, const pg::Columns& columns,
                                             const std::vector<size_t>& parts) {
  std::vector<bool> is_number(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) is_number[i] = pg::base_type(columns[parts[i]].type) == NUMERICOID;
  if (std::ranges::count(is_number, true) == 0) return nullptr;
  return std::make_unique<KeySpelling>(entity, dataset, std::move(is_number));
}

KeySpelling::KeySpelling(const Entity& entity, const Dataset& dataset, std::vector<bool> is_number)
    : is_number_(std::move(is_number)),
      records_(entity.open(dataset.table("er_records"), {{"source_name", TEXTOID}, {"source_key", TEXTOID}})) {
  constexpr std::array<size_t, 2> index{0, 1};
  if (pg::Lookup::is_possible(*records_, index)) {
    by_key_.emplace(*records_, index);
  } else {
    records_.reset();  // The first load builds the index, and for that the table must not be open.
  }
}

std::string_view KeySpelling::as_stored(std::string_view source, std::string_view key,
                                        FunctionRef<bool(std::string_view)> was_erased) {
  if (!by_key_) return key;
  memory_.reset();
  const pg::AllocateIn scope(memory_);
  source_ = pg::make_text(source);
  if (first_from(key) == key) return key;
  split(key);
  return complete({}, 0) || find_erased(was_erased) ? found_ : key;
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
      pieces_.push_back(
          {key.substr(taken, cut - taken), key.substr(cut, end - cut), number.find('.') != std::string_view::npos});
      taken = end;
    }
    start = end + 1;
  }
  tail_ = key.substr(taken);
}

// Looks for a stored key that begins with `start`, and goes on with the remaining pieces and any zeros after them.
bool KeySpelling::complete(std::string start, size_t piece) {
  check_interrupts();
  if (piece == pieces_.size()) {
    found_ = start.append(tail_);
    return first_from(found_) == found_;
  }
  start += pieces_[piece].text;
  for (bool has_point = pieces_[piece].has_point; !complete(start, piece + 1); has_point = true) {
    start += has_point ? "0" : ".0";
    if (!first_from(start).starts_with(start)) return false;
  }
  return true;
}

// Only a hash is left of an erased key, so this tries the key with fewer zeros, counting through their combinations.
bool KeySpelling::find_erased(FunctionRef<bool(std::string_view)> was_erased) {
  constexpr size_t most_tries = 1000;
  for (size_t combination = 0; combination < most_tries; ++combination) {
    size_t rest = combination;
    found_.clear();
    for (const Piece& piece : pieces_) {
      found_.append(piece.text).append(piece.zeros.substr(0, rest % (piece.zeros.size() + 1)));
      rest /= piece.zeros.size() + 1;
    }
    if (rest > 0) break;
    if (was_erased(found_.append(tail_))) return true;
  }
  return false;
}

// The least stored key of the source that is not before this one. It is empty if there is none.
std::string_view KeySpelling::first_from(std::string_view key) {
  const pg::StoredRow* record = by_key_->first_from({source_, pg::make_text(key)});
  return record == nullptr ? std::string_view() : record->text(1);
}

}  // namespace er::store
