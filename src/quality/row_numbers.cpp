#include "quality/row_numbers.h"

#include <utility>

#include "base/hash.h"

namespace er::quality {

void RowNumbers::read_text(const Entry& entry, std::string& text) const {
  text.resize(entry.text_size);
  texts_.read(entry.text_start, text);
}

std::optional<uint32_t> RowNumbers::find(const RowName& name) {
  sought_.assign(name.dataset).append(1, '\0').append(name.source).append(1, '\0').append(name.key);
  sought_hash_ = static_cast<uint32_t>(hash64(sought_));
  for (uint32_t number = bucket_of(sought_hash_); number != none;) {
    const Entry entry = entries_[number];
    if (entry.hash == sought_hash_) {
      read_text(entry, candidate_);
      if (candidate_ == sought_) return number;
    }
    number = entry.next;
  }
  return std::nullopt;
}

uint32_t RowNumbers::number_of(const RowName& name) {
  if (const std::optional<uint32_t> found = find(name)) return *found;
  const auto number = static_cast<uint32_t>(entries_.size());
  if (number == buckets_.size()) {
    buckets_.assign(2 * buckets_.size(), none);
    for (uint32_t i = 0; i < number; ++i) {
      entries_.update(i, [&](Entry& entry) { entry.next = std::exchange(bucket_of(entry.hash), i); });
    }
  }
  entries_.push_back({texts_size_, static_cast<uint32_t>(sought_.size()), sought_hash_,
                      std::exchange(bucket_of(sought_hash_), number)});
  texts_.write(texts_size_, sought_);
  texts_size_ += sought_.size();
  return number;
}

RowName RowNumbers::name_of(uint32_t number, std::string& text) const {
  read_text(entries_[number], text);
  const std::string_view all = text;
  const size_t source = all.find('\0') + 1;
  const size_t key = all.find('\0', source) + 1;
  return {all.substr(0, source - 1), all.substr(source, key - source - 1), all.substr(key)};
}

}  // namespace er::quality
