#include "survive/publish/origins.h"

namespace er::survive {

using catalog::tables;

Origins::Origins(const store::View& view, const catalog::Dataset& dataset)
    : dataset_(dataset), numbers_(dataset.attributes.size()) {
  view.entity.open(tables.origins)->scan([&](const pg::StoredRow& row) {
    if (row.text(tables.origins.dataset) != dataset.name || !row[tables.origins.attribute]) return;
    if (const auto attribute = pg::find_column(dataset.attributes, row.text(tables.origins.attribute)))
      numbers_[*attribute].emplace_back(row.text(tables.origins.rule), row.integer(tables.origins.origin_no));
  });
}

int16_t Origins::number_of(size_t attribute, std::string_view rule, store::Output& output) {
  for (const auto& [known_rule, number] : numbers_[attribute]) {
    if (known_rule == rule) return number;
  }
  const int16_t number = output.number_origin(dataset_.name, dataset_.attributes[attribute].name, std::string(rule));
  numbers_[attribute].emplace_back(rule, number);
  return number;
}

}  // namespace er::survive
