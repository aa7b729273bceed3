#include "match/link_rule.h"

namespace er::match {

const std::vector<Hash128>& KeyedRule::keys_of(pg::RowView record) {
  keys_.clear();
  if (!layout_.is_active(record)) return keys_;
  key_memory_.reset();
  const pg::AllocateIn scope(key_memory_);
  try {
    append_keys(record, keys_);
  } catch (pg::ServerError& error) {
    error.explain(concat("in rule ", quoted_name(name()), ", on record ", quoted_name(layout_.key_of(record)),
                         " of source ", quoted_name(layout_.source_of(record))),
                  "Write the rule so that it copes with every value, or keep such rows out with er.add_check.");
    throw;
  }
  return keys_;
}

void refuse_volatile(const pg::Expressions& expressions, const std::string& argument) {
  if (!expressions.is_volatile()) return;
  throw Error(sqlstate::invalid_parameter_value, concat("a volatile function or the clock is used in ", argument),
              "Matching must give the same answer for the same records. If the function does, declare it IMMUTABLE.");
}

PairCondition::PairCondition(const catalog::MatchRule& config, const catalog::Dataset& dataset)
    : columns_(store::readable_columns(dataset)), kept_row_(columns_.size()) {
  if (!config.condition) return;
  description_ = concat("the condition of rule ", quoted_name(config.name));
  condition_ = pg::Expressions::condition(*config.condition, columns_, description_, true);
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

void drop_rows_of_no_rule(const store::View& view, store::Output& output, const catalog::TableFormat& format,
                          const catalog::MatchRules& rules,
                          FunctionRef<bool(const catalog::MatchRule&, pg::RowView)> owns) {
  store::TableView table(view, format);
  store::Edits edits(table, output);
  table.scan([&](const pg::StoredRow& row) {
    if (std::ranges::none_of(rules, [&](const catalog::MatchRule& rule) { return owns(rule, row); })) edits.remove(row);
  });
  edits.finish();
}

}  // namespace er::match
