#include "match/conflict_rules.h"

#include <set>

#include "base/bytes.h"
#include "base/hash.h"
#include "pg/names.h"

namespace er::match {

ConflictRules::ConflictRules(const store::View& view, const catalog::MatchRules& rules)
    : attributes_(view.config.main_dataset().attributes) {
  std::set<size_t> positions;
  for (const catalog::MatchRule& rule : rules) {
    if (rule.method != catalog::MatchRule::Method::conflict) continue;
    for (const std::string& name : pg::parse_names(rule.keys, "columns")) {
      positions.insert(
          pg::require_column(attributes_, name, concat("for rule ", quoted_name(rule.name), ", the entity")));
    }
  }
  for (const size_t position : positions) {
    watched_.push_back(
        {position, {attributes_[position], pg::Canonical::Text::folded}, std::make_unique<Sorter>(view.workspace)});
  }
}

void ConflictRules::visit(Node node, pg::RowView record) {
  for (const WatchedColumn& column : watched_) {
    if (pg::is_missing(attributes_[column.position], record[column.position])) continue;
    bytes_.clear();
    column.canonical.append(bytes_, record[column.position]);
    column.values->add(bytes_of(hash128(bytes_)), bytes_of(node));
  }
}

std::vector<std::vector<uint32_t>> ConflictRules::number_values(Node node_count) {
  std::vector<std::vector<uint32_t>> numbered;
  for (WatchedColumn& column : watched_) {
    std::vector<uint32_t>& numbers = numbered.emplace_back(node_count);
    uint32_t number = 0;
    Hash128 last;
    for (Sorter::Reader reader = column.values->read(); reader.next();) {
      if (const auto value = load<Hash128>(reader.key()); std::exchange(last, value) != value) ++number;
      numbers[load<Node>(reader.payload())] = number;
    }
    column.values.reset();
  }
  return numbered;
}

}  // namespace er::match
