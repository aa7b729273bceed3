#include "quality/references.h"

#include "pg/names.h"

namespace er::quality {
namespace {

std::vector<size_t> attributes_of(const catalog::Reference& reference) {
  const catalog::Dataset& dataset = *reference.dataset;
  const std::string owner =
      concat("the ", dataset.is_child() ? "dataset" : "entity", " of reference ", quoted_name(reference.rule));
  std::vector<size_t> attributes;
  for (const std::string& name : pg::parse_names(reference.columns, "columns")) {
    attributes.push_back(pg::require_column(dataset.attributes, name, owner));
  }
  if (!attributes.empty()) return attributes;
  throw Error(sqlstate::invalid_parameter_value, concat("reference ", quoted_name(reference.rule), " has no columns"),
              "Name the columns that hold the other record's source key.");
}

// The subject in er_applied that tells how far a target's changes have been taken.
std::string subject_of(const std::string& entity, Target::Change change) {
  return concat(change == Target::Change::loss ? "losses/" : "ids/", entity);
}

}  // namespace

Reference::Reference(References& owner, const catalog::Reference& configured)
    : catalog::Reference(configured),
      attributes(attributes_of(configured)),
      is_internal(target_entity == owner.view_.entity.name()),
      owner_(owner),
      key_text_(dataset->attributes, attributes) {
  if (on_error == OnError::parent && !dataset->is_child()) on_error = OnError::row;
}

std::optional<SourceKey> Reference::target_of(pg::RowView record) {
  const std::optional<std::string_view> key = key_text_.unless_missing(record);
  if (!key) return std::nullopt;
  if (!spelling_) {
    const pg::AllocateIn own(owner_.memory_);
    const store::View& target = is_internal ? owner_.view_ : owner_.target(target_entity).view();
    spelling_.emplace(target, target.config.main_dataset(), dataset->attributes, attributes);
  }
  const std::string_view source =
      target_source.empty() ? store::RecordLayout(*dataset).source_of(record) : target_source;
  return SourceKey{source, spelling_->find_stored(source, *key).value_or(*key)};
}

References::References(const store::View& view) : view_(view) {
  for (const catalog::Reference& configured : view.config.references)
    by_dataset_[configured.dataset].push_back(&references_.emplace_back(*this, configured));
}

Target& References::target(const std::string& entity) {
  const pg::AllocateIn own(memory_);
  return targets_.try_emplace(entity, view_, entity).first->second;
}

void References::scan(FunctionRef<bool(Reference&, SourceKey)> is_concerned,
                      FunctionRef<void(const catalog::Dataset&, pg::RowView)> visit) {
  view_.progress.begin("follow references");
  for (const catalog::Dataset& dataset : view_.config.datasets) {
    const std::span<Reference* const> own = of(dataset);
    if (own.empty()) continue;
    const store::Records records(view_, dataset);
    records.scan([&](const pg::StoredRow& record) {
      view_.progress.count();
      const auto concerns_it = [&](Reference* reference) {
        const std::optional<SourceKey> key = reference->target_of(record);
        return key && is_concerned(*reference, *key);
      };
      if (records.layout().is_active(record) && std::ranges::any_of(own, concerns_it)) visit(dataset, record);
    });
  }
}

References::Changes References::peek_changes(const store::Applied& applied, Target::Change change) {
  Changes changes;
  for (const Reference& reference : references_) {
    const std::string& entity = reference.target_entity;
    if (changes.contains(entity) || (change == Target::Change::loss && reference.is_internal)) continue;
    changes[entity] = target(entity).changes_since(applied.stamp_of(subject_of(entity, change)), change);
  }
  return changes;
}

References::Changes References::take_changes(store::Applied& applied, store::Output& output, Target::Change change) {
  Changes changes = peek_changes(applied, change);
  for (const auto& [entity, keys] : changes) {
    if (keys.has_moved_on) applied.set(output, subject_of(entity, change), target(entity).mark());
  }
  std::erase_if(changes, [](const auto& entry) { return entry.second.empty(); });
  return changes;
}

std::vector<store::DerivedColumn> References::derived_columns(const catalog::Dataset& dataset) {
  std::vector<store::DerivedColumn> columns;
  for (Reference* reference : of(dataset)) {
    const auto id_of = [reference, &in = target(reference->target_entity)](pg::RowView record) {
      const std::optional<SourceKey> key = reference->target_of(record);
      const GlobalId id = key ? in.find(*key).value_or(no_id) : no_id;
      return id == no_id ? pg::Value() : Int64GetDatum(id);
    };
    columns.push_back({reference->id_column(), reference->attributes.front(), id_of});
  }
  return columns;
}

}  // namespace er::quality
