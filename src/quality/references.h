#pragma once

#include <deque>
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

class References;

// Columns that hold the source key of another record.
class Reference : public catalog::Reference {
 public:
  Reference(References& owner, const catalog::Reference& configured);

  // Empty if the columns are all missing. Valid until the next call.
  std::optional<SourceKey> target_of(pg::RowView record);

  const std::vector<size_t> attributes;  // the positions of its columns
  const bool is_internal;                // to a record of its own entity

 private:
  References& owner_;
  pg::KeyText key_text_;
  std::optional<store::KeySpelling> spelling_;  // made at first use, as the target need not exist before that
};

// All of an entity's references, in the order of their names.
class References : boost::noncopyable {
 public:
  explicit References(const store::View& view);

  std::deque<Reference>& all() { return references_; }
  std::span<Reference* const> of(const catalog::Dataset& dataset) { return by_dataset_[&dataset]; }

  // Opened at first use.
  Target& target(const std::string& entity);

  // Visits the active records that have a reference for which `is_concerned` holds.
  void scan(FunctionRef<bool(Reference&, SourceKey)> is_concerned,
            FunctionRef<void(const catalog::Dataset&, pg::RowView)> visit);

  // By target entity. Losses are those of other entities only.
  using Changes = std::map<std::string, ChangedKeys>;

  // The changes since they were last taken. take_changes leaves out the targets that have none.
  Changes peek_changes(const store::Applied& applied, Target::Change change);
  Changes take_changes(store::Applied& applied, store::Output& output, Target::Change change);

  // The <rule>_global_id columns. They last as long as this object.
  std::vector<store::DerivedColumn> derived_columns(const catalog::Dataset& dataset);

 private:
  friend class Reference;

  const store::View& view_;
  pg::Arena memory_;
  std::map<std::string, Target> targets_;
  std::deque<Reference> references_;
  std::map<const catalog::Dataset*, std::vector<Reference*>> by_dataset_;
};

}  // namespace er::quality
