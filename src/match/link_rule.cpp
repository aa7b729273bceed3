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
  throw Error(sqlstate::invalid_parameter_value, concat("a volatile function or the clock is used in ", argument),
              "Matching must give the same answer for the same records. If the function does, declare it IMMUTABLE.");
}

PairCondition::PairCondition(const store::ConfigRow& config, const store::Dataset& dataset)
    : columns_(store::readable_columns(dataset)), kept_row_(columns_.size()) {
  if (!config.has("condition")) return;
  description_ = concat("the condition of rule ", quoted_name(config.text("rule")));
  condition_ = pg::Expressions::condition(config.text("condition"), columns_, description_, true);
  refuse_volatile(*condition_, description_);
}

bool PairCondition::holds(pg::RowView a, pg::RowView b) {
  if (!condition_) return true;
  memory_.reset();
  const pg::AllocateIn scope(memory_);
  try {
    return condition_->holds(a, b) || condition_->holds(b, a);
  } catch (pg::ServerError& error) {
    const auto named = [key = columns_.size() - 1](pg::RowView record) {
      return concat("record ", quoted_name(record.text(key)), " of source ", quoted_name(record.text(key - 1)));
    };
    if (error.data().sqlerrcode != ERRCODE_QUERY_CANCELED) {
      error.explain(concat("in ", description_, ", on ", named(a), " and ", named(b)),
                    concat("Write ", description_, " so that it copes with every value."));
    }
    throw;
  }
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
