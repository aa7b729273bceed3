// What a fuzzy rule compares, and the grades of agreement between two values.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace er::fuzzy {

enum class Kind : uint8_t { name, date, email, phone, code, text, number, exact };
inline constexpr std::array<std::string_view, 8> kind_names{"name", "date", "email",  "phone",
                                                            "code", "text", "number", "exact"};

// Each kind uses some of these; agreement.cpp says what they mean for it.
enum class Level : uint8_t {
  exact,
  typo,
  digit,
  swapped,
  close,
  code,
  part,
  similar,
  distant,
  faint,
  different,
  missing
};
inline constexpr size_t level_count = 11;  // without `missing`, which never counts
inline constexpr std::array<std::string_view, level_count + 1> level_names{"exact",   "typo",  "digit",     "swapped",
                                                                           "close",   "code",  "part",      "similar",
                                                                           "distant", "faint", "different", "missing"};

inline constexpr std::array<Level, level_count> all_levels{
    Level::exact, Level::typo,    Level::digit,   Level::swapped, Level::close,    Level::code,
    Level::part,  Level::similar, Level::distant, Level::faint,   Level::different};

inline std::string_view name_of(Level level) { return level_names[static_cast<size_t>(level)]; }

template <typename T>
struct PerLevel : std::array<T, level_count> {
  T& operator[](Level level) { return this->data()[static_cast<size_t>(level)]; }
  const T& operator[](Level level) const { return this->data()[static_cast<size_t>(level)]; }
};

inline constexpr size_t most_fields = 32;

struct RuleField {
  std::string column;
  Kind kind = Kind::exact;
  bool compared = true;  // false for a column that only `block` names
  bool names = false;    // whether it is the record's name, or a part of it; training decides
};
using RuleFields = std::vector<RuleField>;

inline size_t compared_count(const RuleFields& fields) {
  return std::ranges::count(fields, true, &RuleField::compared);
}

inline bool is_whole_name(const RuleFields& fields, size_t f) {
  return fields[f].names && std::ranges::count(fields, true, &RuleField::names) == 1;
}

inline bool has_words(Kind kind) { return kind == Kind::name || kind == Kind::text; }

// How seldom another record has the same value or word: -log2 of that chance, in eighths of a bit.
using Rarity = uint8_t;
inline constexpr float bits_per_rarity = 0.125F;

// Appends what counts in a UTF-8 value of this kind, which is nothing if it is missing. Letter case never counts;
// but for `exact`, accents and punctuation do not either. The words of a name or text have one space between them,
// or a hyphen where they were written as one.
void append_normal_form(std::string& out, Kind kind, std::string_view value);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace er::fuzzy
