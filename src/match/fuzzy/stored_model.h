// Where models are kept: packed in er_models, and for people to read in match_model.
#pragma once

#include <optional>
#include <string>

#include "match/fuzzy/model.h"
#include "store/output.h"

namespace er::match {

// A model belongs to a rule's name and to all that its training depends on. So it outlives a change of thresholds, and
// rulesets that have the same rule share it.
class StoredModel {
 public:
  StoredModel(const store::View& view, const catalog::MatchRule& rule);

  // A stamp of the stored content. It is empty if there is none.
  std::string digest() const;
  static std::string digest_of(const fuzzy::Model& model);

  std::optional<fuzzy::Model> load(const fuzzy::Settings& settings) const;
  void save(store::Output& output, const fuzzy::Model& model) const;

  // Writes its rows of match_model, where they differ.
  void show(store::Output& output, const fuzzy::Model& model) const;

  // Whether a row of er_models has the content that its digest stands for.
  static bool is_intact(pg::RowView row);

  // Drops the models that no rule of any ruleset has, and the rows of match_model that no enabled rule has.
  static void drop_unused(const store::View& view, store::Output& output);

 private:
  const store::View& view_;
  std::string rule_;
  std::string definition_;
};

}  // namespace er::match
