#include "match/fuzzy/model_lines.h"

#include <charconv>

#include "base/error.h"

namespace er::fuzzy {
namespace {

std::string text_of(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

double rounded_bits(double bits) { return std::round(bits * 100) / 100 + 0.0; }

double rounded_chance(double chance) {
  const double scale = std::pow(10, 3 - std::floor(std::log10(chance)));
  return std::round(chance * scale) / scale;
}

void add_levels(const Field& field, const FieldWeights& weights, std::vector<ModelLine>& lines) {
  for (const Level level : all_levels) {
    const auto [m, u, base] = weights.levels[level];
    if (m <= 0 || u <= 0) continue;
    lines.push_back({.item = "level",
                     .value = std::string(kind_names[static_cast<size_t>(field.kind)]),
                     .attribute = field.column,
                     .level = std::string(name_of(level)),
                     .m = rounded_chance(m),
                     .u = rounded_chance(u),
                     .weight = rounded_bits(differs(level) ? base : log2_of(m / u))});
  }
}

}  // namespace

std::vector<ModelLine> lines_of(const Model& model) {
  const auto threshold = [](const char* item, double chance) -> ModelLine {
    return {.item = item, .value = text_of(chance), .weight = rounded_bits(bits_of(chance))};
  };
  std::vector<ModelLine> lines{{.item = "records", .value = concat(model.records)},
                               {.item = "prior", .weight = rounded_bits(model.weights.prior)},
                               threshold("merge_at", model.merge_at),
                               threshold("review_at", model.review_at),
                               {.item = "max_block", .value = concat(model.max_block)}};
  for (const BlockRule& block : model.blocks)
    lines.push_back({.item = "block", .value = describe(model.fields, block)});
  const Fields& fields = model.fields;
  for (size_t f = 0; f < fields.size(); ++f) {
    if (fields[f].compared) add_levels(fields[f], model.weights.fields[f], lines);
  }
  for (size_t f = 0; f < fields.size(); ++f) {
    const FieldWeights& weights = model.weights.fields[f];
    const LevelWeight exact = weights.levels[Level::exact];
    for (size_t first = 0; first < fields.size(); ++first) {
      const float limit = weights.ties[first].at_most[Level::exact];
      if (!fields[f].compared || !fields[first].compared || !(limit < log2_of(exact.m / exact.u))) continue;
      lines.push_back({.item = "tie",
                       .value = fields[first].column,
                       .attribute = fields[f].column,
                       .level = std::string(name_of(Level::exact)),
                       .weight = rounded_bits(limit)});
    }
  }
  return lines;
}

}  // namespace er::fuzzy
