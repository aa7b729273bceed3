#include "match/fuzzy/stored_model.h"

#include <charconv>

#include "base/error.h"
#include "catalog/stamp.h"
#include "match/link_rule.h"
#include "store/edits.h"

namespace er::match {
namespace {

using store::tables;

std::string text_of(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

double rounded_bits(double bits) { return std::round(bits * 100) / 100 + 0.0; }

double rounded_chance(double chance) {
  const double scale = std::pow(10, 3 - std::floor(std::log10(chance)));
  return std::round(chance * scale) / scale;
}

// A row of match_model. An empty text stands for NULL.
struct ModelLine {
  std::string_view item;
  std::string value = {};
  std::string_view attribute = {};
  std::string_view level = {};
  std::optional<double> m = {};
  std::optional<double> u = {};
  std::optional<double> weight = {};  // in bits
};

void for_each_line(const fuzzy::Model& model, FunctionRef<void(const ModelLine&)> visit) {
  using fuzzy::Level;
  visit({.item = "records", .value = concat(model.records)});
  visit({.item = "prior", .weight = model.weights.prior});
  visit({.item = "merge_at", .value = text_of(model.merge_at), .weight = fuzzy::bits_of(model.merge_at)});
  visit({.item = "review_at", .value = text_of(model.review_at), .weight = fuzzy::bits_of(model.review_at)});
  visit({.item = "max_block", .value = concat(model.max_block)});
  const fuzzy::RuleFields& fields = model.fields;
  for (const fuzzy::BlockRule& block : model.blocks) visit({"block", describe(fields, block)});

  for (size_t f = 0; f < fields.size(); ++f) {
    const std::string kind(fuzzy::kind_names[static_cast<size_t>(fields[f].kind)]);
    for (const Level level : fuzzy::all_levels) {
      const auto [m, u, base] = model.weights.fields[f].levels[level];
      if (!fields[f].compared || m <= 0 || u <= 0) continue;
      visit({"level", kind, fields[f].column, name_of(level), rounded_chance(m), rounded_chance(u),
             differs(level) ? base : fuzzy::log2_of(m / u)});
    }
  }
  for (size_t f = 0; f < fields.size(); ++f) {
    const fuzzy::LevelWeight exact = model.weights.fields[f].levels[Level::exact];
    for (size_t first = 0; first < fields.size(); ++first) {
      const float limit = model.weights.fields[f].ties[first].at_most[Level::exact];
      if (!fields[f].compared || !fields[first].compared || !(limit < fuzzy::log2_of(exact.m / exact.u))) continue;
      visit({"tie", fields[first].column, fields[f].column, name_of(Level::exact), {}, {}, limit});
    }
  }
}

std::string definition_of(const catalog::MatchRule& rule) {
  return catalog::Stamp()
      .add(rule.compare)
      .add(rule.block.value_or(""))
      .add(rule.max_block ? concat(*rule.max_block) : "")
      .text();
}

}  // namespace

StoredModel::StoredModel(const store::View& view, const catalog::MatchRule& rule)
    : view_(view), rule_(rule.name), definition_(definition_of(rule)) {}

std::string StoredModel::digest_of(const fuzzy::Model& model) { return catalog::Stamp().add(model.pack()).text(); }

bool StoredModel::is_intact(pg::RowView row) {
  return catalog::Stamp().add(row.text(tables.models.content)).text() == row.text(tables.models.digest);
}

std::string StoredModel::digest() const {
  store::TableView table(view_, tables.models);
  const pg::StoredRow* row = table.first(tables.models.by_rule, {pg::make_text(rule_), pg::make_text(definition_)});
  return std::string(row == nullptr ? "" : row->text(tables.models.digest));
}

std::optional<fuzzy::Model> StoredModel::load(const fuzzy::Settings& settings) const {
  const pg::Arena memory;
  const pg::AllocateIn detoasted(memory);
  store::TableView table(view_, tables.models);
  const pg::StoredRow* row = table.first(tables.models.by_rule, {pg::make_text(rule_), pg::make_text(definition_)});
  if (row == nullptr) return std::nullopt;
  std::optional<fuzzy::Model> model = fuzzy::Model::unpack(row->text(tables.models.content), settings);
  if (model && is_intact(*row)) return model;
  throw Error(sqlstate::data_corrupted, concat("the model of rule ", quoted_name(rule_), " cannot be read"),
              "Call er.train to make a new one.");
}

void StoredModel::save(store::Output& output, const fuzzy::Model& model) const {
  store::TableView table(view_, tables.models);
  store::Edits edits(table, output);
  edits.put(
      {pg::make_text(rule_), pg::make_text(definition_), pg::make_text(digest_of(model)), pg::make_text(model.pack())});
  edits.finish();
}

void StoredModel::show(store::Output& output, const fuzzy::Model& model) const {
  store::TableView table(view_, tables.model_lines);
  store::Edits edits(table, output);
  const Datum rule = pg::make_text(rule_);
  int32_t count = 0;
  for_each_line(model, [&](const ModelLine& line) {
    edits.put({rule, Int32GetDatum(++count), pg::make_text(line.item), pg::text_unless_empty(line.value),
               pg::text_unless_empty(line.attribute), pg::text_unless_empty(line.level), pg::optional_real(line.m),
               pg::optional_real(line.u), line.weight ? Float8GetDatum(rounded_bits(*line.weight)) : pg::Value()});
  });
  table.find(tables.model_lines.by_rule, {rule}, [&](const pg::StoredRow& line) {
    if (line.integer(tables.model_lines.line) > count) edits.remove(line);
  });
  edits.finish();
}

void StoredModel::drop_unused(const store::View& view, store::Output& output) {
  constexpr auto fuzzy = catalog::MatchRule::Method::fuzzy;
  drop_rows_of_no_rule(view, output, tables.models, view.config.all_match_rules,
                       [](const auto& rule, pg::RowView model) {
                         return rule.method == fuzzy && rule.name == model.text(tables.models.rule) &&
                                definition_of(rule) == model.text(tables.models.definition);
                       });
  drop_rows_of_no_rule(view, output, tables.model_lines, view.config.configured.match,
                       [&](const auto& rule, pg::RowView line) {
                         return rule.method == fuzzy && rule.name == line.text(tables.model_lines.rule) &&
                                !StoredModel(view, rule).digest().empty();
                       });
}

}  // namespace er::match
