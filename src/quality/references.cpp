#include "quality/references.h"

#include "pg/names.h"

namespace er::quality {
namespace {

std::vector<size_t> columns_in(const store::Entity& entity, const store::ConfigRow& config) {
  const store::Dataset& dataset = entity.dataset(config.text("dataset"));
  const std::string owner =
      concat("the ", dataset.is_child() ? "dataset" : "entity", " of reference ", quoted_name(config.text("rule")));
  std::vector<size_t> columns;
  for (const std::string& name : pg::parse_names(config.text("columns"), "columns")) {
    columns.push_back(pg::require_column(dataset.attributes, name, owner));
  }
  if (!columns.empty()) return columns;
  throw Error(sqlstate::invalid_parameter_value,
              concat("reference ", quoted_name(config.text("rule")), " has no columns"),
              "Name the columns that hold the other record's source key.");
}

}  // namespace

Reference::Reference(const store::Entity& entity, const store::ConfigRow& config)
    : Reference(entity, config, columns_in(entity, config)) {}

Reference::Reference(const store::Entity& entity, const store::ConfigRow& config, const std::vector<size_t>& columns)
    : rule(config.text("rule")),
      dataset(entity.dataset(config.text("dataset"))),
      target_entity(config.text("target_entity")),
      is_internal(target_entity == entity.name()),
      on_error(config.text("on_error") == "warn"                           ? OnError::warn
               : config.text("on_error") == "parent" && dataset.is_child() ? OnError::parent
                                                                           : OnError::row),
      target_source_(config.text("target_source")),
      first_column_(columns.front()),
      key_text_(dataset.attributes, columns) {
  if (is_internal) {
    spelling_ = store::KeySpelling::of(entity, entity.main_dataset(), dataset.attributes, columns);
  } else if (store::Entity::exists(target_entity)) {
    spelling_ = store::KeySpelling::of(store::Entity(target_entity), {}, dataset.attributes, columns);
  }
}

std::optional<SourceKey> Reference::target_of(pg::RowView record) {
  const std::optional<std::string_view> key = key_text_.unless_missing(record);
  if (!key) return std::nullopt;
  const std::string_view source =
      target_source_.empty() ? store::RecordLayout(dataset).source_of(record) : target_source_;
  return SourceKey{source,
                   spelling_ ? spelling_->as_stored(source, *key, [](std::string_view) { return false; }) : *key};
}

References::References(store::Batch& batch) : batch_(batch) {
  store::ConfigRows rows = batch.entity.config("er_references");
  std::ranges::sort(rows, {}, [](const store::ConfigRow& row) { return row.text("rule"); });
  references_.reserve(rows.size());
  for (const store::ConfigRow& row : rows) {
    Reference& reference = references_.emplace_back(batch.entity, row);
    by_dataset_[&reference.dataset].push_back(&reference);
  }
}

Target& References::target(const std::string& entity) {
  const pg::AllocateIn own(memory_);
  return targets_.try_emplace(entity, batch_, entity).first->second;
}

void References::scan(FunctionRef<bool(Reference&, SourceKey)> is_concerned,
                      FunctionRef<void(const store::Dataset&, pg::RowView)> visit) {
  batch_.progress.begin("follow references");
  for (const store::Dataset& dataset : batch_.entity.datasets()) {
    const std::span<Reference* const> own = of(dataset);
    if (own.empty()) continue;
    const store::Records records(batch_, dataset);
    records.scan([&](const pg::StoredRow& record) {
      batch_.progress.count();
      const auto concerns_it = [&](Reference* reference) {
        const std::optional<SourceKey> key = reference->target_of(record);
        return key && is_concerned(*reference, *key);
      };
      if (records.layout().is_active(record) && std::ranges::any_of(own, concerns_it)) visit(dataset, record);
    });
  }
}

std::map<std::string, ChangedKeys> References::take_changes(store::Applied& applied, Target::Change change) {
  std::map<std::string, ChangedKeys> changes;
  const bool wants_losses = change == Target::Change::loss;
  for (const Reference& reference : references_) {
    const std::string& entity = reference.target_entity;
    if (changes.contains(entity) || (wants_losses && reference.is_internal)) continue;
    const std::string subject = concat(wants_losses ? "losses/" : "ids/", entity);
    changes[entity] = target(entity).changes_since(applied.stamp_of(subject), change);
    if (changes[entity].has_moved_on) applied.set(subject, target(entity).mark());
  }
  std::erase_if(changes, [](const auto& entry) { return entry.second.empty(); });
  return changes;
}

std::vector<store::DerivedColumn> References::derived_columns(const store::Dataset& dataset) {
  std::vector<store::DerivedColumn> columns;
  for (Reference* reference : of(dataset)) {
    const auto id_of = [reference, &in = target(reference->target_entity)](pg::RowView record) {
      const std::optional<SourceKey> key = reference->target_of(record);
      const GlobalId id = key ? in.find(*key).value_or(no_id) : no_id;
      return id == no_id ? pg::Value() : Int64GetDatum(id);
    };
    columns.push_back({concat(reference->rule, "_global_id"), reference->first_column(), id_of});
  }
  return columns;
}

}  // namespace er::quality
