#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/links.h"
#include "base/sorter.h"
#include "pg/expression.h"
#include "store/scope.h"

namespace er::match {

// One rule's buckets among the records in scope: for each key that is not common, the two or more nodes that have it.
class Buckets {
 public:
  explicit Buckets(Workspace& workspace) : spool_(workspace) {}

  void add(std::span<const Node> nodes);
  void for_each(FunctionRef<void(std::span<const Node>)> visit);  // nodes ascend within a bucket

 private:
  Sorter spool_;
  std::vector<Node> pending_;  // each bucket's size, then its nodes
};

// Whether over the rule's limit of records, in scope or not, have the key.
using IsCommon = FunctionRef<bool(const Hash128&)>;

// Takes a key with all the records in scope that have it, and says whether they may link.
using BucketSink = FunctionRef<bool(const Hash128&, std::span<const store::RecordNo>)>;

// A way to link records. A batch calls these in the order in which they stand.
//
// Rows are records (store/records.h). Whether two records link may depend on them, on the rule and on which keys are
// common, and on nothing else: that is what lets a batch look only at the neighbourhood of what changed.
class LinkRule {
 public:
  explicit LinkRule(const store::ConfigRow& config) : name_(config.text("rule")) {}
  virtual ~LinkRule() = default;

  const std::string& name() const { return name_; }

  // At the start of a run, not of a steward's call: reads what it needs from outside, or trains. Records whose links
  // that changes go into the batch's `work.to_match`.
  virtual void refresh(store::Scope& /*scope*/, bool /*skips_guard*/) {}

  // What its links depend on beside its configuration, such as a model. If that changes, all is matched again.
  virtual std::string state_stamp() const { return {}; }

  // Appends an active record's keys, each once. Only records that share a key, or are partners, can link.
  // Seed the hashes with the rule's name.
  virtual void keys(pg::RowView /*record*/, std::vector<Hash128>& /*keys*/) {}
  virtual size_t most_shared() const { return 0; }
  virtual std::string key_text(pg::RowView /*record*/, const Hash128& /*key*/) { return {}; }

  // For finding the neighbourhood. Yes is always safe, but makes it larger.
  virtual bool may_link(pg::RowView /*a*/, pg::RowView /*b*/) { return true; }
  virtual void gather_partners(store::Scope& /*scope*/, store::RecordNo /*record*/) {}

  // Whether a record's partners are all the records of other clusters that it may link with, until it changes.
  virtual bool knows_all_partners() const { return false; }

  // Each active record in scope, in the order of the nodes, with its keys.
  virtual void visit(Node /*node*/, pg::RowView /*record*/, std::span<const Hash128> /*keys*/) {}

  // A rule with many keys may sort its records itself, and is then visited without keys. It says about how many keys
  // they have, and hands over each, in order.
  virtual bool fills_own_buckets() const { return false; }
  virtual size_t key_count() const { return 0; }
  virtual void fill_buckets(store::Scope& /*scope*/, BucketSink /*admit*/) {}

  virtual void link(store::Scope& scope, Buckets& buckets, IsCommon is_common, LinkSink& sink) = 0;

  // Why two records link, for er.explain and reviews.
  virtual std::optional<std::string> explain(pg::RowView /*a*/, pg::RowView /*b*/) { return std::nullopt; }

 private:
  std::string name_;
};

// A rule's `condition`, which may hold either way round.
class PairCondition {
 public:
  PairCondition(const store::ConfigRow& config, const store::Dataset& dataset);

  bool is_set() const { return condition_ != nullptr; }
  bool holds(pg::RowView a, pg::RowView b);

  // Keeps `a`, so that a series of calls with the same one reads it once.
  bool holds(store::Scope& scope, Node a, Node b);

 private:
  pg::Columns columns_;
  std::string description_;
  std::unique_ptr<pg::Expressions> condition_;
  pg::Arena memory_;
  Node kept_node_ = no_node;
  std::string kept_bytes_;
  pg::Row kept_row_;
};

// Fails if the same records could get another answer tomorrow.
void refuse_volatile(const pg::Expressions& expressions, const std::string& argument);

}  // namespace er::match
