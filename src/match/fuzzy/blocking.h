// Blocks: only records that share a key are compared.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "match/fuzzy/compare/record.h"

namespace er::fuzzy {

// What a key takes of a value: all of it, its first or last few characters, one of its rarest words, or two of them.
enum class Cut : uint8_t { whole, start, end, word, words };
inline constexpr std::array<std::string_view, 5> cut_names{"", "start", "end", "word", "words"};

struct BlockPart {
  uint8_t field;
  Cut cut = Cut::whole;

  bool operator==(const BlockPart&) const = default;
};

// Records are in one block if they are equal in all its parts, of which at most one takes words.
using BlockRule = std::vector<BlockPart>;

inline constexpr size_t most_block_rules = 64;

// A hash, under the number of its rule, so that keys sort by rule.
using BlockKey = uint64_t;
inline constexpr int block_rule_shift = 58;
inline size_t rule_of(BlockKey key) { return key >> block_rule_shift; }

// Makes the keys of records. It has room to work in, so each thread needs its own.
class Keyer {
 public:
  // The rules are numbered from `first_rule`.
  Keyer(const RuleFields& fields, std::span<const BlockRule> rules, size_t first_rule = 0);

  // Rule by rule: none if a part is missing, and several if a part takes words. Valid until the next call.
  std::span<const BlockKey> operator()(const Record& record);

 private:
  static constexpr size_t most_hashes = 6;
  struct HashedPart {
    BlockPart what;
    Kind kind;
    uint8_t count = 0;
    std::array<uint64_t, most_hashes> hashes{};
  };
  struct KeyRecipe {
    BlockKey number;
    uint64_t salt;
    uint16_t first_part;  // the one that takes words, if any does
    std::vector<uint16_t> other_parts;
  };

  std::vector<HashedPart> parts_;
  std::vector<KeyRecipe> rules_;
  std::vector<BlockKey> keys_;
};

// As `block` would give it: "last_name, start(first_name)".
std::string describe(const RuleFields& fields, const BlockRule& rule);

// What the records with this key have in common, given any one of them.
std::string shared_values(const RuleFields& fields, std::span<const BlockRule> rules, const Record& record,
                          BlockKey key);

}  // namespace er::fuzzy
