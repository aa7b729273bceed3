#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/hash.h"
#include "base/link_sink.h"
#include "pg/expression.h"
#include "store/scope.h"

namespace er::match {

// A way to link records, whose rows store/records.h describes. Whether two records link may depend on them, on the
// rule and on which keys are common, and on nothing else: that lets a batch look only around what has changed.
class LinkRule {
 public:
  explicit LinkRule(const catalog::MatchRule& config) : name_(config.name) {}
  virtual ~LinkRule() = default;

  const std::string& name() const { return name_; }

  // Hands over its links in a scope that form_blocks has sealed.
  virtual void link(store::Scope& scope, LinkSink& sink) = 0;

  // Why two records link, for er.explain and reviews.
  virtual std::optional<std::string> explain(pg::RowView /*a*/, pg::RowView /*b*/) { return std::nullopt; }

 private:
  std::string name_;
};

// A rule that links only records which share one of its keys.
class KeyedRule : public LinkRule {
 public:
  KeyedRule(const catalog::MatchRule& config, const catalog::Dataset& dataset)
      : LinkRule(config), layout_(dataset), seed_(hash64(name())) {}

  // The record's distinct keys; none if it is not active. Valid until the next call.
  const std::vector<Hash128>& keys_of(pg::RowView record);

  // A key that more records share is common, and links nothing.
  virtual size_t most_shared() const = 0;
  virtual std::string key_text(pg::RowView record, const Hash128& key) = 0;

  // Whether two records that share a key could link. A needless yes only makes the scope larger.
  virtual bool may_link(pg::RowView a, pg::RowView b) = 0;

 protected:
  virtual void append_keys(pg::RowView record, std::vector<Hash128>& keys) = 0;

  const store::RecordLayout layout_;
  const uint64_t seed_;  // of its keys' hashes

 private:
  pg::Arena key_memory_;
  std::vector<Hash128> keys_;
};

// A rule's `condition`, which may hold either way round.
class PairCondition {
 public:
  PairCondition(const catalog::MatchRule& config, const catalog::Dataset& dataset);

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

// Fails if an expression is volatile or reads the clock.
void refuse_volatile(const pg::Expressions& expressions, const std::string& argument);

// Removes the rows of a table that none of the rules owns.
void drop_rows_of_no_rule(const store::View& view, store::Output& output, const catalog::TableFormat& format,
                          const catalog::MatchRules& rules,
                          FunctionRef<bool(const catalog::MatchRule&, pg::RowView)> owns);

// An unsigned number by which higher scores sort first.
template <std::floating_point Score>
auto descending(Score score) {
  using Bits = std::conditional_t<sizeof(Score) == sizeof(uint32_t), uint32_t, uint64_t>;
  constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
  const auto bits = std::bit_cast<Bits>(score + Score{0});  // the sum turns -0 into 0
  return (bits & sign) != 0 ? bits : ~bits & ~sign;
}

}  // namespace er::match
