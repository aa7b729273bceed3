#pragma once

#include <memory>
#include <optional>

#include "match/fuzzy/field_reader.h"
#include "match/fuzzy/linker.h"
#include "match/fuzzy/stored_model.h"
#include "match/link_rule.h"
#include "match/stored_pairs.h"

namespace er::match {

// er.add_fuzzy_rule: links the records that a trained model finds alike.
//
// Pairs within a cluster are scored again whenever the cluster is evaluated. Those between clusters are stored, so
// that only a record that has changed needs to search its blocks.
class FuzzyRule final : public KeyedRule, public Partners {
 public:
  FuzzyRule(const store::View& view, const catalog::MatchRule& config);

  // Learns its model from all active records. Returns their number; without any it learns nothing.
  size_t train();

  const std::string& model_digest() const { return digest_; }  // empty until it is trained

  // These store the model, and its rows of match_model, if it has one.
  void store_model(store::Output& output);
  void show_model(store::Output& output);

  // What to tell the user if it has just scored far more records than it was trained on.
  std::optional<std::string> growth_warning() const;

  size_t most_shared() const override { return model_ ? model_->max_block : 0; }
  std::string key_text(pg::RowView record, const Hash128& key) override;
  bool may_link(pg::RowView a, pg::RowView b) override;

  // A record has many keys, so this rule sorts the scope's active records into blocks itself. `admit` takes every key,
  // in order, with the records that have it, and says whether they may link.
  using BlockSink = FunctionRef<bool(const Hash128&, std::span<const store::RecordNo>)>;
  void add_record(pg::RowView record);
  void score_blocks(store::Scope& scope, BlockSink admit);

  void link(store::Scope& scope, LinkSink& sink) override;

  // Returns the pairs that linking has left between two clusters, for store_pairs.
  std::unique_ptr<Sorter> take_pairs_left() { return std::move(pairs_left_); }

  std::optional<std::string> explain(pg::RowView a, pg::RowView b) override;

 private:
  // The last record that was made ready for comparing, with the values that it was made of.
  struct Prepared {
    std::vector<std::string> values;
    std::string bytes;
  };

  void append_keys(pg::RowView record, std::vector<Hash128>& keys) override;
  const fuzzy::Model* model();  // null until it is trained
  const fuzzy::Record& prepare(pg::RowView record, Prepared& prepared);
  Hash128 key_of(fuzzy::BlockKey block) const;
  void add_to_spool(pg::RowView record);

  const store::View& view_;
  fuzzy::Settings settings_;
  FieldReader read_fields_;
  StoredModel stored_;
  std::string digest_;
  std::optional<fuzzy::Model> model_;
  std::optional<fuzzy::Keyer> keyer_;
  std::array<Prepared, 2> prepared_;
  std::optional<fuzzy::RecordSpool> spool_;
  bool has_trained_ = false;  // the spool then holds all records, with their rarities
  size_t scored_count_ = 0;
  std::optional<FuzzyLinker> linker_;
  std::unique_ptr<Sorter> pairs_left_;
};

}  // namespace er::match
