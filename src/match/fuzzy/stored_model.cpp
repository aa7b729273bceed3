#include "match/fuzzy/stored_model.h"

#include "catalog/stamp.h"
#include "match/fuzzy/model_lines.h"
#include "store/edits.h"

namespace er::match {
namespace {

using store::tables;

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
  for (const fuzzy::ModelLine& line : fuzzy::lines_of(model)) {
    edits.put({rule, Int32GetDatum(++count), pg::make_text(line.item), pg::make_optional_text(line.value),
               pg::make_optional_text(line.attribute), pg::make_optional_text(line.level), pg::optional_real(line.m),
               pg::optional_real(line.u), pg::optional_real(line.weight)});
  }
  table.find(tables.model_lines.by_rule, {rule}, [&](const pg::StoredRow& line) {
    if (line.integer(tables.model_lines.line) > count) edits.remove(line);
  });
  edits.finish();
}

void StoredModel::drop_unused(const store::View& view, store::Output& output) {
  const auto drop_unless = [&](const catalog::TableFormat& format, const catalog::MatchRules& rules, auto has_it) {
    store::TableView table(view, format);
    store::Edits edits(table, output);
    table.scan([&](const pg::StoredRow& row) {
      const auto keeps_it = [&](const catalog::MatchRule& rule) {
        return rule.method == catalog::MatchRule::Method::fuzzy && has_it(rule, row);
      };
      if (std::ranges::none_of(rules, keeps_it)) edits.remove(row);
    });
    edits.finish();
  };
  drop_unless(tables.models, view.config.all_match_rules, [](const catalog::MatchRule& rule, pg::RowView model) {
    return rule.name == model.text(tables.models.rule) && definition_of(rule) == model.text(tables.models.definition);
  });
  drop_unless(tables.model_lines, view.config.configured.match, [&](const catalog::MatchRule& rule, pg::RowView line) {
    return rule.name == line.text(tables.model_lines.rule) && !StoredModel(view, rule).digest().empty();
  });
}

}  // namespace er::match
