#include "match/fuzzy/model.h"

#include <algorithm>
#include <bit>
#include <cstdio>

#include "base/bytes.h"
#include "base/error.h"
#include "match/fuzzy/priors.h"

namespace er::fuzzy {
namespace {

constexpr uint32_t format = 1;

// Hands each stored part of a model to `io`, which writes or reads it.
template <typename AnyModel, typename Io>
void each_part(AnyModel& model, Io& io) {
  io.value(model.records);
  io.value(model.telling_records);
  io.value(model.max_block);
  io.value(model.valley);
  io.value(model.weights.prior);
  for (auto& field : model.weights.fields) {
    io.value(field.levels);
    io.value(field.lead);
    io.list(field.ties);
  }
  for (auto& field : model.frequencies) {
    for (auto* table : {&field.values, &field.words, &field.codes}) {
      io.value(table->unlisted);
      io.list(table->slots);
    }
  }
  for (auto& rule : model.blocks) io.list(rule);
}

struct ModelWriter {
  template <typename T>
  void value(const T& value) {
    bytes += bytes_of(value);
  }
  template <typename T>
  void list(const std::vector<T>& values) {
    append_sized(bytes, bytes_of_all<T>(values));
  }

  std::string bytes;
};

// The bytes come from a table that its owner can change, so nothing is taken on trust.
struct ModelReader {
  void copy(void* to, size_t size) {
    is_sound = is_sound && size <= rest.size();
    if (!is_sound || size == 0) return;
    std::memcpy(to, rest.data(), size);
    rest.remove_prefix(size);
  }
  template <typename T>
  void value(T& value) {
    copy(&value, sizeof value);
  }
  template <typename T>
  void list(std::vector<T>& values) {
    uint32_t size = 0;
    value(size);
    values.resize(std::min<size_t>(size, rest.size()) / sizeof(T));
    copy(values.data(), values.size() * sizeof(T));
  }

  std::string_view rest;
  bool is_sound = true;
};

bool is_sound(const Model& model) {
  const auto can_probe = [](const TermTable& table) {
    return std::has_single_bit(table.slots.size()) && std::ranges::find(table.slots, 0) != table.slots.end();
  };
  const auto is_part = [&](BlockPart part) { return part.field < model.fields.size() && part.cut <= Cut::words; };
  return model.max_block >= 2 && model.valley > 0 && model.valley < 1 &&
         std::ranges::all_of(model.frequencies, can_probe, &FieldFrequencies::values) &&
         std::ranges::all_of(model.frequencies, can_probe, &FieldFrequencies::words) &&
         std::ranges::all_of(model.frequencies, can_probe, &FieldFrequencies::codes) &&
         std::ranges::all_of(model.weights.fields, [&](auto& f) { return f.ties.size() == model.fields.size(); }) &&
         std::ranges::all_of(model.blocks,
                             [&](auto& rule) { return !rule.empty() && std::ranges::all_of(rule, is_part); });
}

// Two records that are the same throughout match whatever was learned, if they have most of their values
// and one of those is nearly theirs alone.
float least_bits(const Model& model, const Record& a, const Record& b) {
  constexpr float sure = 4;
  if (a.content() != b.content()) return -INFINITY;
  size_t present = 0;
  Rarity rarest = 0;
  for (size_t f = 0; f < model.fields.size(); ++f) {
    if (!model.fields[f].compared || !a.has(f) || a[f].text != b[f].text) continue;
    ++present;
    rarest = std::max(rarest, a.rarity(f));
  }
  const float nearly_unique = log2_of(static_cast<double>(model.telling_records) + prior_records) - 1;
  const bool is_telling = 2 * present >= compared_count(model.fields) && rarest * bits_per_rarity >= nearly_unique;
  return is_telling ? sure : -INFINITY;
}

std::string signed_bits(float bits) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%+.1f", static_cast<double>(bits));
  return text.data();
}

}  // namespace

std::string Model::pack() const {
  ModelWriter writer;
  writer.value(format);
  writer.value(static_cast<uint8_t>(blocks.size()));
  for (const RuleField& field : fields) writer.value(static_cast<uint8_t>(field.names));
  each_part(*this, writer);
  return std::move(writer.bytes);
}

std::optional<Model> Model::unpack(std::string_view packed, const Settings& settings) {
  ModelReader reader{packed};
  uint32_t stored_format = 0;
  uint8_t block_count = 0;
  reader.value(stored_format);
  reader.value(block_count);
  if (stored_format != format || block_count > most_block_rules) return std::nullopt;
  Model model;
  model.fields = settings.fields;
  for (RuleField& field : model.fields) {
    uint8_t names = 0;
    reader.value(names);
    field.names = names != 0;
  }
  model.weights = Weights::blank(model.fields);
  model.frequencies.resize(settings.fields.size());
  model.blocks.resize(block_count);
  each_part(model, reader);
  if (!reader.is_sound || !reader.rest.empty() || !is_sound(model)) return std::nullopt;
  model.set_thresholds(settings);
  return model;
}

void Model::set_thresholds(const Settings& settings) {
  merge_at = settings.merge_at.value_or(std::max(valley, settings.review_at.value_or(0)));
  review_at = settings.review_at.value_or(merge_at / 2);
}

float Model::weigh(const Record& a, const Record& b) const {
  std::array<Agreement, most_fields> agreements;
  compare(fields, a, b, agreements.data());
  return std::max(weights.weigh(agreements.data()), least_bits(*this, a, b));
}

std::string Model::explain(const Record& a, const Record& b) const {
  std::array<Agreement, most_fields> agreements;
  std::array<float, most_fields> shares{};
  compare(fields, a, b, agreements.data());
  const float bits = weights.weigh(agreements.data(), shares.data());
  std::string text = concat("prior ", signed_bits(weights.prior));
  for (size_t f = 0; f < fields.size(); ++f) {
    if (!fields[f].compared) continue;
    text += concat("; ", fields[f].column, " ", name_of(agreements[f].level));
    if (agreements[f].level != Level::missing) text += concat(" ", signed_bits(shares[f]));
  }
  if (const float least = least_bits(*this, a, b); least > bits)
    text += concat("; identical ", signed_bits(least - bits));
  return text;
}

}  // namespace er::fuzzy
