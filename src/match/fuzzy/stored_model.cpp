#include "match/fuzzy/stored_model.h"

#include "match/fuzzy/model_lines.h"
#include "pg/optional_value.h"
#include "store/stamp.h"

namespace er::match {
namespace {

enum ModelColumn : size_t { rule_name, definition, content_digest, content };

store::VersionedTable models_table(store::Batch& batch) {
  return {batch, "er_models", {{"rule", TEXTOID}, {"definition", TEXTOID}, {"digest", TEXTOID}, {"content", BYTEAOID}}};
}

store::VersionedTable lines_table(store::Batch& batch) {
  return {batch,
          "er_model_lines",
          {{"rule", TEXTOID},
           {"line", INT4OID},
           {"item", TEXTOID},
           {"value", TEXTOID},
           {"attribute", TEXTOID},
           {"level", TEXTOID},
           {"m", FLOAT8OID},
           {"u", FLOAT8OID},
           {"weight", FLOAT8OID}}};
}

std::string definition_of(const store::ConfigRow& rule) {
  return store::Stamp().add(rule.text("compare")).add(rule.text("block")).add(rule.text("max_block")).text();
}

}  // namespace

StoredModel::StoredModel(store::Batch& batch, const store::ConfigRow& rule)
    : batch_(batch), rule_(rule.text("rule")), definition_(definition_of(rule)) {}

const std::string& StoredModel::digest() const {
  if (digest_) return *digest_;
  store::VersionedTable table = models_table(batch_);
  const pg::StoredRow* row = table.first(0, {pg::make_text(rule_), pg::make_text(definition_)});
  return digest_.emplace(row == nullptr ? "" : row->text(content_digest));
}

std::optional<fuzzy::Model> StoredModel::load(const fuzzy::Settings& settings) const {
  const pg::Arena memory;
  const pg::AllocateIn detoasted(memory);
  store::VersionedTable table = models_table(batch_);
  const pg::StoredRow* row = table.first(0, {pg::make_text(rule_), pg::make_text(definition_)});
  if (row == nullptr) return std::nullopt;
  std::optional<fuzzy::Model> model = fuzzy::Model::unpack(row->text(content), settings);
  if (model) return model;
  throw Error(sqlstate::data_corrupted, concat("the model of rule ", quoted_name(rule_), " cannot be read"),
              "Call er.train to make a new one.");
}

void StoredModel::save(const fuzzy::Model& model) {
  const std::string packed = model.pack();
  digest_ = store::Stamp().add(packed).text();
  store::VersionedTable table = models_table(batch_);
  table.put({pg::make_text(rule_), pg::make_text(definition_), pg::make_text(*digest_), pg::make_text(packed)});
  table.sync();
}

void StoredModel::show(const fuzzy::Model& model) const {
  store::VersionedTable table = lines_table(batch_);
  const Datum rule = pg::make_text(rule_);
  int32_t count = 0;
  for (const fuzzy::ModelLine& line : fuzzy::lines_of(model)) {
    table.put({rule, Int32GetDatum(++count), pg::make_text(line.item), pg::make_optional_text(line.value),
               pg::make_optional_text(line.attribute), pg::make_optional_text(line.level), pg::optional_real(line.m),
               pg::optional_real(line.u), pg::optional_real(line.weight)});
  }
  table.find(0, {rule}, [&](const pg::StoredRow& line) {
    if (line.integer(1) > count) table.remove(line);
  });
  table.sync();
}

void StoredModel::drop_unused(store::Batch& batch) {
  const store::ConfigRows all = batch.entity.config("er_match_rules", "kind", "fuzzy");
  store::VersionedTable models = models_table(batch);
  models.scan([&](const pg::StoredRow& model) {
    const auto has_it = [&](const store::ConfigRow& rule) {
      return rule.text("rule") == model.text(rule_name) && definition_of(rule) == model.text(definition);
    };
    if (std::ranges::none_of(all, has_it)) models.remove(model);
  });
  models.sync();

  const store::ConfigRows enabled = batch.entity.rules("er_match_rules");
  store::VersionedTable lines = lines_table(batch);
  lines.scan([&](const pg::StoredRow& line) {
    const auto has_it = [&](const store::ConfigRow& rule) {
      return rule.text("kind") == "fuzzy" && rule.text("rule") == line.text(rule_name) &&
             !StoredModel(batch, rule).digest().empty();
    };
    if (std::ranges::none_of(enabled, has_it)) lines.remove(line);
  });
  lines.sync();
}

}  // namespace er::match
