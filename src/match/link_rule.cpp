#include "match/link_rule.h"

#include "base/bytes.h"

namespace er::match {

void Buckets::add(std::span<const Node> nodes) {
  constexpr size_t nodes_in_a_row = 4096;
  pending_.push_back(static_cast<Node>(nodes.size()));
  pending_.insert(pending_.end(), nodes.begin(), nodes.end());
  if (pending_.size() < nodes_in_a_row) return;
  spool_.add({}, bytes_of_all<Node>(pending_));
  pending_.clear();
}

void Buckets::for_each(FunctionRef<void(std::span<const Node>)> visit) {
  const auto visit_all = [&](std::span<const Node> packed) {
    for (; !packed.empty(); packed = packed.subspan(packed[0] + 1)) visit(packed.subspan(1, packed[0]));
  };
  for (Sorter::Reader reader = spool_.read(); reader.next();) {
    visit_all({reinterpret_cast<const Node*>(reader.payload().data()), reader.payload().size() / sizeof(Node)});
  }
  visit_all(pending_);
}

void refuse_volatile(const pg::Expressions& expressions, const std::string& argument) {
  if (!expressions.is_volatile()) return;
  throw Error(sqlstate::invalid_parameter_value, concat(argument, " calls a volatile function"),
              "Matching must give the same answer for the same records. If the function does, declare it IMMUTABLE.");
}

PairCondition::PairCondition(const store::ConfigRow& config, const store::Dataset& dataset)
    : columns_(store::readable_columns(dataset)), kept_row_(columns_.size()) {
  if (!config.has("condition")) return;
  const std::string argument = concat("the condition of rule ", quoted_name(config.text("rule")));
  condition_ = pg::Expressions::condition(config.text("condition"), columns_, argument, true);
  refuse_volatile(*condition_, argument);
}

bool PairCondition::holds(pg::RowView a, pg::RowView b) {
  if (!condition_) return true;
  memory_.reset();
  const pg::AllocateIn scope(memory_);
  return condition_->holds(a, b) || condition_->holds(b, a);
}

bool PairCondition::holds(store::Scope& scope, Node a, Node b) {
  if (!condition_) return true;
  if (std::exchange(kept_node_, a) != a) {
    const pg::AllocateIn detoasted(memory_);
    kept_bytes_.clear();
    pg::pack(columns_, scope.record(a), kept_bytes_);
    pg::unpack(columns_, kept_bytes_.data(), kept_row_);
  }
  return holds(kept_row_, scope.record(b));
}

}  // namespace er::match
