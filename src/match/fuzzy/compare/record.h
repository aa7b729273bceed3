// A record made ready for comparing: one flat string of bytes, which can be sorted and spilled.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/prefetch.h"
#include "match/fuzzy/compare/field.h"

namespace er::fuzzy {

// Of a longer value only the start is compared.
inline constexpr size_t most_value_bytes = 1000;
inline constexpr size_t most_words = 64;

// At most `size` bytes, in whole characters.
inline std::string_view clipped(std::string_view text, size_t size) {
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return text.substr(0, size);
}

// Five or more letters and digits with both among them, or six or more digits.
inline bool is_code(std::string_view text) {
  if (text.size() < 5) return false;
  const size_t digits = std::ranges::count_if(text, is_digit);
  return digits > 0 && (digits < text.size() || digits > 5);
}

struct Word {
  static constexpr size_t most_bytes = 127;

  uint8_t size : 7;
  bool is_joined : 1;  // to the word before it, as in KDL-40
  Rarity rarity;
  Rarity code_rarity;  // if the value's rarest code begins here
};

struct FieldValue {
  std::string_view text;        // the normal form, without the spaces between words; empty if missing
  std::span<const Word> words;  // for kinds that have them
  uint32_t hash;
  Rarity rarity;

  template <typename Visit>
  void each_word(Visit visit) const {
    const char* start = text.data();
    for (const Word& word : words) {
      visit(std::string_view(start, word.size), word);
      start += word.size;
    }
  }

  // A code is a run of joined words that looks like a model or part number. Visits each, with its first word.
  template <typename Visit>
  void each_code(Visit visit) const {
    const char* start = text.data();
    for (size_t first = 0, end = 0; first < words.size(); first = end) {
      size_t size = 0;
      for (; end < words.size() && (end == first || words[end].is_joined); ++end) size += words[end].size;
      if (is_code({start, size})) visit(std::string_view(start, size), words[first]);
      start += size;
    }
  }
};

uint32_t term_hash(std::string_view text);

// The head of such a string. A slot for each field follows, and then the fields' words and text.
class alignas(8) Record {
 public:
  // Appends a record to `out`, whose size must be a multiple of 8 and stays so. Its rarities are not set yet.
  static void append(std::string& out, const RuleFields& fields, uint32_t id, std::span<const std::string_view> values);
  static const Record& at(const char* bytes) { return *reinterpret_cast<const Record*>(bytes); }
  static Record& at(char* bytes) { return *reinterpret_cast<Record*>(bytes); }

  Record(const Record&) = delete;
  Record& operator=(const Record&) = delete;

  uint32_t id() const { return id_; }
  std::string_view bytes() const { return {start(), size_}; }

  // A hash of the values. It stands in for chance wherever records are sampled or ties are broken.
  uint64_t content() const { return content_; }

  bool is_copy_of(const Record& other) const {
    return content_ == other.content_ && bytes().substr(sizeof(Record)) == other.bytes().substr(sizeof(Record));
  }

  bool has(size_t field) const { return slot(field).start != end_of(field); }
  uint32_t hash(size_t field) const { return slot(field).hash; }
  Rarity rarity(size_t field) const { return slot(field).rarity; }

  FieldValue operator[](size_t field) const {
    const Slot& at = slot(field);
    const auto* words = reinterpret_cast<const Word*>(start() + at.start);
    return {{reinterpret_cast<const char*>(words + at.words), start() + end_of(field)},
            {words, at.words},
            at.hash,
            at.rarity};
  }

  void set_rarity(size_t field, Rarity rarity) { const_cast<Slot&>(slot(field)).rarity = rarity; }
  void set_rarity(const Word& own_word, Rarity rarity) { const_cast<Word&>(own_word).rarity = rarity; }
  void set_code_rarity(const Word& own_word, Rarity rarity) { const_cast<Word&>(own_word).code_rarity = rarity; }

 private:
  struct Slot {
    uint32_t hash;
    uint16_t start;
    uint8_t words;
    Rarity rarity;
  };

  const char* start() const { return reinterpret_cast<const char*>(this); }
  const Slot& slot(size_t field) const { return reinterpret_cast<const Slot*>(this + 1)[field]; }
  uint16_t end_of(size_t field) const { return field == 0 ? end_ : slot(field - 1).start; }

  uint64_t content_;
  uint32_t id_;
  uint16_t size_;
  uint16_t end_;  // of the first field, which is stored last
};

// Visits records that lie end to end.
template <typename Bytes, typename Visit>
void each_record(Bytes&& bytes, Visit visit) {
  for (size_t at = 0; at < bytes.size();) {
    auto& record = Record::at(bytes.data() + at);
    at += record.bytes().size();
    for (const size_t ahead : {1024, 1088, 1152}) prefetch_memory(bytes.data() + std::min(at + ahead, bytes.size()));
    visit(record);
  }
}

// Scrambles a number, one to one.
inline uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 32)) * 0x9E3779B97F4A7C15;
  x = (x ^ (x >> 29)) * 0xBF58476D1CE4E5B9;
  return x ^ (x >> 32);
}

}  // namespace er::fuzzy
