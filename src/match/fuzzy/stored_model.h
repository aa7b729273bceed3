// Where models are kept: packed in er_models, and for people to read in match_model.
#pragma once

#include <optional>
#include <string>

#include "match/fuzzy/model.h"
#include "store/versioned_table.h"

namespace er::match {

// A model belongs to a rule's name and to all that its training depends on. So it outlives a change of thresholds, and
// rulesets that have the same rule share it.
class StoredModel {
 public:
  StoredModel(store::Batch& batch, const store::ConfigRow& rule);

  // Stands for its content. Empty if there is none.
  const std::string& digest() const;

  std::optional<fuzzy::Model> load(const fuzzy::Settings& settings) const;
  void save(const fuzzy::Model& model);

  // Writes its rows of match_model, where they differ.
  void show(const fuzzy::Model& model) const;

  // Drops the models that no rule of any ruleset has, and the rows of match_model that no enabled rule has.
  static void drop_unused(store::Batch& batch);

 private:
  store::Batch& batch_;
  std::string rule_;
  std::string definition_;
  mutable std::optional<std::string> digest_;
};

}  // namespace er::match
