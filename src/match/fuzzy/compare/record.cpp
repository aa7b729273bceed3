#include "match/fuzzy/compare/record.h"

#include <array>
#include <cstring>

#include "base/bytes.h"
#include "base/hash.h"

namespace er::fuzzy {
namespace {

// Closes up the spaces and hyphens in `out` from `start` on, and returns how many words it has put into `words`.
size_t split_words(std::string& out, size_t start, std::array<Word, most_words>& words) {
  size_t count = 0;
  size_t end = start;
  bool is_joined = false;
  for (size_t at = start; at < out.size();) {
    size_t size = 0;
    while (at + size < out.size() && out[at + size] != ' ' && out[at + size] != '-') ++size;
    const bool joins_next = out[at + size] == '-';
    const size_t kept = clipped({&out[at], size}, Word::most_bytes).size();
    if (kept > 0 && count < most_words && end - start + kept <= most_value_bytes) {
      words[count++] = {static_cast<uint8_t>(kept), is_joined, 0, 0};
      if (end != at) std::memmove(&out[end], &out[at], kept);
      end += kept;
    }
    at += size + 1;
    is_joined = joins_next;
  }
  out.resize(end);
  return count;
}

}  // namespace

uint32_t term_hash(std::string_view text) { return static_cast<uint32_t>(hash64(text)); }

void Record::append(std::string& out, const RuleFields& fields, uint32_t id, std::span<const std::string_view> values) {
  static_assert(sizeof(Record) + most_fields * (sizeof(Slot) + most_words * sizeof(Word) + most_value_bytes) < 65000);
  const size_t head = out.size();
  out.resize(head + sizeof(Record) + fields.size() * sizeof(Slot));
  uint64_t content = 0;
  std::array<Word, most_words> words;
  for (size_t field = fields.size(); field-- > 0;) {
    const size_t start = out.size();
    if (!values[field].empty()) append_normal_form(out, fields[field].kind, clipped(values[field], most_value_bytes));
    const auto normal_form = [&] { return std::string_view(out).substr(start); };
    const size_t word_count = has_words(fields[field].kind) ? split_words(out, start, words) : 0;
    if (normal_form().size() > most_value_bytes) out.resize(start + clipped(normal_form(), most_value_bytes).size());
    const uint64_t hash = hash64(normal_form());
    if (word_count > 0) out.insert(start, bytes_of_all<Word>({words.data(), word_count}));

    const Slot slot{static_cast<uint32_t>(hash), static_cast<uint16_t>(start - head), static_cast<uint8_t>(word_count),
                    0};
    std::memcpy(&out[head + sizeof(Record) + field * sizeof(Slot)], &slot, sizeof slot);
    content = mix(content + hash);
    for (size_t i = 0; i + 1 < word_count; ++i)
      content = mix(content + words[i].size + (words[i + 1].is_joined ? 128 : 0));
  }
  const size_t end = out.size() - head;
  out.resize(head + ((end + 7) & ~size_t{7}));
  Record& record = at(&out[head]);
  record.content_ = content;
  record.id_ = id;
  record.size_ = static_cast<uint16_t>(out.size() - head);
  record.end_ = static_cast<uint16_t>(end);
}

}  // namespace er::fuzzy
