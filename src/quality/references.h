#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pg/key_text.h"
#include "quality/target.h"
#include "store/bookkeeping.h"
#include "store/key_spelling.h"
#include "store/row_rules.h"

namespace er::quality {

// Columns that hold a source key, as er.add_reference configured them.
class Reference {
 public:
  enum class OnError { row, parent, warn };

  Reference(const store::Entity& entity, const store::ConfigRow& config);

  // Empty if the columns are all missing. Valid until the next call.
  std::optional<SourceKey> target_of(pg::RowView record);
  size_t first_column() const { return first_column_; }

  std::string rule;
  const store::Dataset& dataset;
  std::string target_entity;
  bool is_internal;  // to a record of its own entity
  OnError on_error;

 private:
  Reference(const store::Entity& entity, const store::ConfigRow& config, const std::vector<size_t>& columns);

  std::string target_source_;
  size_t first_column_;
  pg::KeyText key_text_;
  std::unique_ptr<store::KeySpelling> spelling_;
};

// All of an entity's references, in the order of their names.
class References {
 public:
  explicit References(store::Batch& batch);

  bool empty() const { return references_.empty(); }
  std::vector<Reference>& all() { return references_; }
  std::span<Reference* const> of(const store::Dataset& dataset) { return by_dataset_[&dataset]; }

  // Opened at first use.
  Target& target(const std::string& entity);

  // Visits the active records that have a reference for which `is_concerned` holds.
  void scan(FunctionRef<bool(Reference&, SourceKey)> is_concerned,
            FunctionRef<void(const store::Dataset&, pg::RowView)> visit);

  // For each target that has any: its changes since the last such call. Losses are those of other entities only.
  std::map<std::string, ChangedKeys> take_changes(store::Applied& applied, Target::Change change);

  // The <rule>_global_id columns. They last as long as this object.
  std::vector<store::DerivedColumn> derived_columns(const store::Dataset& dataset);

 private:
  store::Batch& batch_;
  pg::Arena memory_;
  std::vector<Reference> references_;
  std::map<const store::Dataset*, std::vector<Reference*>> by_dataset_;
  std::map<std::string, Target> targets_;
};

}  // namespace er::quality
