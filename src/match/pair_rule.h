#pragma once

#include "match/link_rule.h"

namespace er::match {

// The pairs that outside matchers gave in the last run, by record number, the lower one first.
class StoredPairs : public store::VersionedTable {
 public:
  enum Index : size_t { by_rule, by_first, by_second };
  enum Column : size_t { rule, first_record, second_record, score };

  explicit StoredPairs(store::Batch& batch)
      : VersionedTable(batch, "er_pairs",
                       {{"rule", TEXTOID}, {"record_a", INT4OID}, {"record_b", INT4OID}, {"score", FLOAT8OID}}) {}
};

// er.add_match_pairs: links the pairs in a relation that another matcher fills.
class PairRule final : public LinkRule {
 public:
  PairRule(store::Batch& batch, const store::ConfigRow& config);

  // Fails if the relation lacks a column.
  static std::string query_of(const std::string& name);

  void refresh(store::Scope& scope, bool skips_guard) override;
  void gather_partners(store::Scope& scope, store::RecordNo record) override;
  void link(store::Scope& scope, Buckets& buckets, IsCommon is_common, LinkSink& sink) override;

 private:
  StoredPairs& pairs();
  bool counts(const pg::StoredRow& pair) const;

  store::Batch& batch_;
  store::ConfigRow config_;
  PairCondition condition_;
  double merge_at_;
  double least_score_;
  pg::Arena memory_;
  std::optional<StoredPairs> pairs_;
};

}  // namespace er::match
