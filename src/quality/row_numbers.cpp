#include "quality/row_numbers.h"

#include "base/hash.h"

namespace er::quality {

std::string_view RowNumbers::text_of(uint32_t number) const {
  const size_t end = number + 1 < starts_.size() ? starts_[number + 1] : texts_.size();
  return std::string_view(texts_).substr(starts_[number], end - starts_[number]);
}

RowNumbers::Entry RowNumbers::propose(const RowName& name) {
  texts_.resize(starts_.back());
  texts_.append(name.dataset).append(1, '\0').append(name.source).append(1, '\0').append(name.key);
  const auto number = static_cast<uint32_t>(starts_.size() - 1);
  return {number, static_cast<uint32_t>(hash64(text_of(number)))};
}

uint32_t RowNumbers::number_of(const RowName& name) {
  const auto [entry, is_new] = entries_.insert(propose(name));
  if (is_new) starts_.push_back(texts_.size());
  return entry->number;
}

std::optional<uint32_t> RowNumbers::find(const RowName& name) {
  const auto found = entries_.find(propose(name));
  return found == entries_.end() ? std::nullopt : std::optional(found->number);
}

RowName RowNumbers::name_of(uint32_t number) const {
  const std::string_view text = text_of(number);
  const size_t source = text.find('\0') + 1;
  const size_t key = text.find('\0', source) + 1;
  return {text.substr(0, source - 1), text.substr(source, key - source - 1), text.substr(key)};
}

}  // namespace er::quality
