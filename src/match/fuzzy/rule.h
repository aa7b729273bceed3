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
class FuzzyRule final : public LinkRule {
 public:
  FuzzyRule(store::Batch& batch, const store::ConfigRow& config);

  // Learns from all active records, and stores the model. Returns their number; without any it learns nothing.
  size_t train(store::Records& records);

  void refresh(store::Scope& scope, bool skips_guard) override;
  std::string state_stamp() const override { return stored_.digest(); }

  void keys(pg::RowView record, std::vector<Hash128>& keys) override;
  size_t most_shared() const override { return model_ ? model_->max_block : 0; }
  std::string key_text(pg::RowView record, const Hash128& key) override;

  bool may_link(pg::RowView a, pg::RowView b) override;
  void gather_partners(store::Scope& scope, store::RecordNo record) override { partners_.gather(scope, record); }
  bool knows_all_partners() const override { return true; }

  void visit(Node node, pg::RowView record, std::span<const Hash128> keys) override;
  bool fills_own_buckets() const override { return true; }
  size_t key_count() const override { return model_ && spool_ ? spool_->size() * model_->blocks.size() : 0; }
  void fill_buckets(store::Scope& scope, BucketSink admit) override;
  void link(store::Scope& scope, Buckets& buckets, IsCommon is_common, LinkSink& sink) override;

  std::optional<std::string> explain(pg::RowView a, pg::RowView b) override;

 private:
  // The last record that was made ready for comparing, with the values that it was made of.
  struct Prepared {
    std::vector<std::string> values;
    std::string bytes;
  };

  const fuzzy::Model* model();  // null until it is trained
  const fuzzy::Record& prepare(pg::RowView record, Prepared& prepared);
  Hash128 key_of(fuzzy::BlockKey block) const;
  void add_to_spool(pg::RowView record);
  void note_growth(const store::Scope& scope) const;

  store::Batch& batch_;
  store::RecordLayout layout_;
  fuzzy::Settings settings_;
  FieldReader read_fields_;
  StoredModel stored_;
  uint64_t seed_;
  Partners partners_;
  std::optional<fuzzy::Model> model_;
  std::optional<fuzzy::Keyer> keyer_;
  std::array<Prepared, 2> prepared_;
  std::optional<fuzzy::RecordSpool> spool_;
  bool has_trained_ = false;  // the spool then holds all records, with their rarities
  std::optional<FuzzyLinker> linker_;
};

}  // namespace er::match
