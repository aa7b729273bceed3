#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <vector>

#include "base/links.h"

namespace er::store {

// A number below 16 for each ID, 0 at first. Neighbouring IDs share a word, so noting all takes about two bytes each.
class IdNotes {
 public:
  unsigned operator[](GlobalId id) const {
    const auto found = words_.find(id / in_word);
    return found == words_.end() ? 0 : note_in(found->second, id);
  }

  void add_bits(GlobalId id, unsigned bits) { words_[id / in_word] |= uint64_t{bits} << shift_of(id); }

  void set_if_unset(GlobalId id, unsigned note) {
    uint64_t& word = words_[id / in_word];
    if (note_in(word, id) == 0) word |= uint64_t{note} << shift_of(id);
  }

  // The IDs that have a note, ascending.
  template <typename Visit>
  void for_each(Visit visit) const {
    std::vector<std::pair<GlobalId, uint64_t>> words(words_.begin(), words_.end());
    std::ranges::sort(words);
    for (const auto& [position, word] : words) {
      for (GlobalId id = position * in_word; id < (position + 1) * in_word; ++id) {
        if (const unsigned note = note_in(word, id); note != 0) visit(id, note);
      }
    }
  }

 private:
  static constexpr GlobalId in_word = 16;

  static unsigned shift_of(GlobalId id) { return static_cast<uint64_t>(id) % in_word * 4; }
  static unsigned note_in(uint64_t word, GlobalId id) { return word >> shift_of(id) & 15; }

  boost::unordered_flat_map<GlobalId, uint64_t> words_;
};

}  // namespace er::store
