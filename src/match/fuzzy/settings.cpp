#include "match/fuzzy/settings.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace er::fuzzy {
namespace {

// Splits at a character that is outside double quotes.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  bool in_quotes = false;
  size_t start = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size() && text[at] == '"') in_quotes = !in_quotes;
    if (at < text.size() && (in_quotes || text[at] != separator)) continue;
    parts.push_back(trim(text.substr(start, at - start)));
    start = at + 1;
  }
  return parts;
}

size_t position_of(std::string_view written, std::span<const std::string_view> names, std::string_view what) {
  const auto is_written = [&](std::string_view name) {
    return std::ranges::equal(name, written, [](char a, char b) { return a == b || a == b - 'A' + 'a'; });
  };
  const auto found = std::ranges::find_if(names, is_written);
  if (found != names.end()) return found - names.begin();
  throw Error(sqlstate::invalid_parameter_value, concat("there is no ", what, " ", quoted_name(written)),
              concat("The choices are: ", join(std::vector<std::string>(names.begin(), names.end())), "."));
}

void add_field(RuleFields& fields, RuleField field) {
  if (fields.size() == most_fields) {
    throw Error(sqlstate::program_limit_exceeded, concat("a fuzzy rule may name at most ", most_fields, " columns"),
                "Keep those that tell records apart best.");
  }
  fields.push_back(std::move(field));
}

RuleFields parse_compare(std::string_view compare, ResolveColumn resolve) {
  RuleFields fields;
  for (const std::string_view item : split(compare, ',')) {
    const std::vector<std::string_view> sides = split(item, ':');
    if (sides.size() != 2 || sides[0].empty()) {
      throw Error(sqlstate::syntax_error,
                  concat("compare has ", quoted_name(item), " where a column and its kind belong"),
                  "Write it like 'first_name: name, dob: date, email: email, street: text, city: exact'.");
    }
    RuleField field{resolve(sides[0], "compare"), parse_kind(sides[1])};
    if (std::ranges::count(fields, field.column, &RuleField::column) > 0) {
      throw Error(sqlstate::duplicate_column, concat("compare names column ", quoted_name(field.column), " twice"),
                  "Give each column one kind.");
    }
    add_field(fields, std::move(field));
  }
  return fields;
}

BlockPart parse_part(std::string_view item, RuleFields& fields, ResolveColumn resolve) {
  Cut cut = Cut::whole;
  if (const std::vector<std::string_view> call = split(item, '('); call.size() > 1 && item.ends_with(')')) {
    cut = static_cast<Cut>(1 + position_of(call[0], std::span(cut_names).subspan(1), "block function"));
    item = item.substr(item.find('(') + 1);
    item = trim(item.substr(0, item.size() - 1));
  }
  if (item.empty()) {
    throw Error(sqlstate::syntax_error, "block lacks a column's name",
                "Write it like 'dob; last_name, zip', or leave it NULL to have it chosen.");
  }
  const std::string column = resolve(item, "block");
  const size_t field = std::ranges::find(fields, column, &RuleField::column) - fields.begin();
  if (field == fields.size()) add_field(fields, {column, Kind::exact, false});
  if (cut >= Cut::word && !has_words(fields[field].kind)) {
    throw Error(sqlstate::invalid_parameter_value, concat("block takes words of column ", quoted_name(column)),
                "Only a column that is compared as a name or text has words.");
  }
  return {static_cast<uint8_t>(field), cut};
}

std::vector<BlockRule> parse_blocks(std::string_view block, RuleFields& fields, ResolveColumn resolve) {
  std::vector<std::string_view> written = split(block, ';');
  if (written.size() > 1 && written.back().empty()) written.pop_back();
  if (written.size() > most_given_blocks) {
    throw Error(sqlstate::program_limit_exceeded, concat("block may list at most ", most_given_blocks, " blocks"),
                "Leave it NULL to have them chosen.");
  }
  std::vector<BlockRule> rules;
  for (const std::string_view items : written) {
    BlockRule rule;
    for (const std::string_view item : split(items, ',')) {
      const BlockPart part = parse_part(item, fields, resolve);
      if (std::ranges::count(rule, part) == 0) rule.push_back(part);
    }
    if (std::ranges::count_if(rule, [](BlockPart part) { return part.cut >= Cut::word; }) > 1) {
      throw Error(sqlstate::invalid_parameter_value, concat("block ", quoted_name(items), " takes words twice"),
                  "Use word() or words() once in a block.");
    }
    if (std::ranges::count(rules, rule) == 0) rules.push_back(std::move(rule));
  }
  return rules;
}

}  // namespace

void check_limits(const Settings& settings) {
  for (const auto& [name, chance] :
       {std::pair("merge_at", settings.merge_at), std::pair("review_at", settings.review_at)}) {
    if (!chance || (*chance > 0 && *chance <= 1)) continue;
    throw Error(sqlstate::invalid_parameter_value, concat(name, " must be above 0 and at most 1"),
                "It is the probability of a match, such as 0.9. Leave it NULL to have it chosen.");
  }
  if (settings.review_at && settings.merge_at && *settings.review_at > *settings.merge_at) {
    throw Error(sqlstate::invalid_parameter_value, "review_at is above merge_at",
                "Pairs from review_at up to merge_at go to a steward, so give the lower one as review_at.");
  }
  if (settings.max_block && (*settings.max_block < 2 || *settings.max_block > largest_max_block)) {
    throw Error(sqlstate::invalid_parameter_value, concat("max_block must be from 2 to ", largest_max_block),
                "It is the most records in a block that is still compared. Leave it NULL to have it chosen.");
  }
}

Kind parse_kind(std::string_view name) {
  return static_cast<Kind>(position_of(name, kind_names, "kind of comparison"));
}

Settings parse_settings(std::string_view compare, std::optional<std::string_view> block, ResolveColumn resolve) {
  Settings settings;
  settings.fields = parse_compare(compare, resolve);
  if (block) settings.blocks = parse_blocks(*block, settings.fields, resolve);
  return settings;
}

}  // namespace er::fuzzy
