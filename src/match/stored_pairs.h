#pragma once

#include <optional>
#include <string>

#include "base/sorter.h"
#include "store/scope.h"

namespace er::match {

// The pairs that outside matchers gave in the last run, and those that fuzzy rules found between clusters: by record
// number, the lower one first.
class StoredPairs : public store::VersionedTable {
 public:
  enum Index : size_t { by_rule, by_first, by_second };
  enum Column : size_t { rule, first_record, second_record, score };

  explicit StoredPairs(store::Batch& batch)
      : VersionedTable(batch, "er_pairs",
                       {{"rule", TEXTOID}, {"record_a", INT4OID}, {"record_b", INT4OID}, {"score", FLOAT8OID}}),
        workspace_(batch.workspace) {}

  // Bytes that sort as the table does.
  static std::string key_of(store::RecordNo a, store::RecordNo b);

  // Makes these a rule's only pairs in the scope, writing only what differs. Each has such a key, and its score.
  void replace(store::Scope& scope, const std::string& rule_name, Sorter& pairs);

 private:
  Workspace& workspace_;
};

// The part of a rule that has stored pairs. It finds the records that they name beside a record.
class Partners {
 public:
  Partners(store::Batch& batch, std::string rule, double least_score)
      : batch_(batch), rule_(std::move(rule)), least_score_(least_score) {}

  void gather(store::Scope& scope, store::RecordNo record);

 protected:
  // Whether the pair is of this rule, and scores enough.
  bool is_own(const pg::StoredRow& pair) const;

 private:
  store::Batch& batch_;
  std::string rule_;
  double least_score_;
  pg::Arena memory_;
  std::optional<StoredPairs> pairs_;
};

}  // namespace er::match
