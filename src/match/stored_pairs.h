// The table er_pairs: what outside matchers gave in the last run, and what fuzzy rules found between clusters.
#pragma once

#include <string>

#include "base/sorter.h"
#include "store/scope.h"

namespace er::match {

// Bytes that sort as the table does: by record number, the lower one first.
std::string pair_key(store::RecordNo a, store::RecordNo b);

// Makes these a rule's only pairs in the scope. Each has a pair_key as its key, and its score as its payload.
void store_pairs(const store::View& view, store::Output& output, store::Scope& scope, const std::string& rule,
                 Sorter& pairs);

// The base of rules that store pairs. It brings into a scope the records that are paired with a given one.
class Partners {
 public:
  Partners(const store::View& view, std::string rule, double least_score)
      : pairs_(view, store::tables.pairs), rule_(std::move(rule)), least_score_(least_score) {}

  void gather(store::Scope& scope, store::RecordNo record);

 protected:
  // Whether the pair is of this rule, and scores enough.
  bool is_own(const pg::StoredRow& pair) const;

  store::TableView pairs_;

 private:
  std::string rule_;
  double least_score_;
};

}  // namespace er::match
