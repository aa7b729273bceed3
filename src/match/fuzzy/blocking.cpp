#include "match/fuzzy/blocking.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"

namespace er::fuzzy {
namespace {

size_t cut_length(Kind kind, Cut cut) {
  switch (kind) {
    case Kind::name:
      return 3;
    case Kind::date:
      return 4;  // the year, or the month and day
    case Kind::phone:
      return 7;  // a number without its area
    case Kind::email:
      return cut == Cut::start ? 8 : 12;
    default:
      return 5;
  }
}

std::string_view cut_of(Kind kind, Cut cut, std::string_view text) {
  size_t at = cut == Cut::start ? 0 : text.size();
  for (size_t left = cut_length(kind, cut); left > 0; --left) {
    if (cut == Cut::start && at < text.size()) {
      for (++at; at < text.size() && U8_IS_TRAIL(text[at]);) ++at;
    } else if (cut == Cut::end && at > 0) {
      for (--at; at > 0 && U8_IS_TRAIL(text[at]);) --at;
    }
  }
  return cut == Cut::start ? text.substr(0, at) : text.substr(at);
}

// For a few characters this is much quicker than a real hash, and the key is scrambled afterwards.
uint64_t fold(std::string_view text) {
  uint64_t hash = 0;
  for (const char c : text) hash = std::rotl(hash, 7) + static_cast<uint8_t>(c);
  return hash;
}

// Visits what the keys take of a value: each of its rarest words, or each two of them. The second may be empty.
template <typename Visit>
void each_choice_of_words(const FieldValue& value, Cut cut, Visit visit) {
  constexpr size_t most_taken = 4;
  struct Ranked {
    uint64_t rank;  // its rarity, then its hash
    const char* start;
    size_t size;
  };
  std::array<Ranked, most_words> words;
  Ranked* end = words.data();
  value.each_word([&](std::string_view text, const Word& word) {
    *end++ = {uint64_t{word.rarity} << 32 | term_hash(text), text.data(), text.size()};
  });
  std::ranges::sort(words.data(), end, std::greater(), &Ranked::rank);
  end = std::unique(words.data(), end, [](const Ranked& a, const Ranked& b) { return a.rank == b.rank; });
  const size_t taken = std::min<size_t>(end - words.data(), most_taken);
  const auto hash = [&](size_t i) { return mix(static_cast<uint32_t>(words[i].rank)); };
  const auto text = [&](size_t i) { return std::string_view(words[i].start, words[i].size); };
  for (size_t i = 0; i < taken; ++i) {
    if (cut == Cut::word || taken == 1) visit(hash(i), text(i), std::string_view());
    for (size_t j = 0; j < i && cut == Cut::words; ++j) visit(hash(i) + hash(j), text(j), text(i));
  }
}

// `choice` counts among the keys that a rule makes of the record.
std::string text_of(Kind kind, Cut cut, const FieldValue& value, size_t choice) {
  std::string text(cut == Cut::start || cut == Cut::end ? cut_of(kind, cut, value.text) : value.text);
  if (kind == Kind::date && text.size() == 8 && is_ascii(text)) text.insert(6, "-").insert(4, "-");
  if (cut < Cut::word) return text;
  each_choice_of_words(value, cut, [&](uint64_t /*hash*/, std::string_view first, std::string_view second) {
    if (choice-- == 0) text = concat(first, second.empty() ? "" : " ", second);
  });
  return text;
}

}  // namespace

Keyer::Keyer(const RuleFields& fields, std::span<const BlockRule> rules, size_t first_rule)
    : keys_(rules.size() * most_hashes) {
  const auto number_of = [&](BlockPart part) {
    const auto number = std::ranges::find(parts_, part, &HashedPart::what) - parts_.begin();
    if (number == std::ssize(parts_)) parts_.push_back({part, fields[part.field].kind});
    return static_cast<uint16_t>(number);
  };
  for (const BlockRule& parts : rules) {
    const auto first = std::ranges::max_element(parts, {}, &BlockPart::cut);
    KeyRecipe rule{BlockKey{first_rule} << block_rule_shift, mix(first_rule), number_of(*first), {}};
    ++first_rule;
    for (const BlockPart& part : parts) {
      if (&part != &*first) rule.other_parts.push_back(number_of(part));
    }
    rules_.push_back(std::move(rule));
  }
}

std::span<const BlockKey> Keyer::operator()(const Record& record) {
  for (HashedPart& part : parts_) {
    const auto [field, cut] = part.what;
    if (cut >= Cut::word) {
      part.count = 0;
      each_choice_of_words(record[field], cut, [&](uint64_t hash, auto...) { part.hashes[part.count++] = hash; });
      continue;
    }
    // Names are not marked with their field, so that swapped ones give the same key.
    const uint64_t mark = part.kind == Kind::name ? 1 : field + 2;
    const uint64_t hash = cut == Cut::whole ? record.hash(field) : fold(cut_of(part.kind, cut, record[field].text));
    part.hashes[0] = mix((mark << 56) + hash);
    part.count = record.has(field) ? 1 : 0;
  }
  BlockKey* end = keys_.data();
  for (const KeyRecipe& rule : rules_) {
    const HashedPart& first = parts_[rule.first_part];
    size_t count = first.count;
    uint64_t sum = rule.salt;
    for (const uint16_t other : rule.other_parts) {
      count *= parts_[other].count;
      sum += parts_[other].hashes[0];
    }
    const auto key = [&](size_t i) { return rule.number | (first.hashes[i] + sum) >> (64 - block_rule_shift); };
    *end = key(0);  // without a branch, since whether a value is missing cannot be foreseen
    for (size_t i = 1; i < count; ++i) end[i] = key(i);
    end += count;
  }
  return {keys_.data(), end};
}

std::string describe(const RuleFields& fields, const BlockRule& rule) {
  std::string text;
  for (const auto [field, cut] : rule) {
    if (!text.empty()) text += ", ";
    const std::string& column = fields[field].column;
    text += cut == Cut::whole ? column : concat(cut_names[static_cast<size_t>(cut)], "(", column, ")");
  }
  return text;
}

std::string shared_values(const RuleFields& fields, std::span<const BlockRule> rules, const Record& record,
                          BlockKey key) {
  const BlockRule& rule = rules[rule_of(key)];
  Keyer keys_of(fields, {&rule, 1}, rule_of(key));
  const std::span<const BlockKey> keys = keys_of(record);
  const size_t choice = std::ranges::find(keys, key) - keys.begin();
  std::vector<std::string> texts;
  for (const auto [field, cut] : rule) texts.push_back(text_of(fields[field].kind, cut, record[field], choice));
  // Swapped names share the key, so they are put in order.
  const auto is_name = [&](size_t i) { return fields[rule[i].field].kind == Kind::name; };
  for (size_t i = 0; i < rule.size(); ++i) {
    for (size_t j = i + 1; j < rule.size(); ++j) {
      if (is_name(i) && is_name(j) && rule[i].cut == rule[j].cut && texts[j] < texts[i]) std::swap(texts[i], texts[j]);
    }
  }
  return join(texts);
}

}  // namespace er::fuzzy
