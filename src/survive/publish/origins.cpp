#include "survive/publish/origins.h"

namespace er::survive {

using catalog::tables;

Origins::Origins(const store::View& view, const catalog::Dataset& dataset)
    : dataset_(dataset), numbers_(dataset.attributes.size()) {
  view.entity.open(tables.origins)->scan([&](const pg::StoredRow& row) {
    if (row.text(tables.origins.dataset) != dataset.name || !row[tables.origins.attribute]) return;
    if (const auto attribute = pg::find_column(dataset.attributes, row.text(tables.origins.attribute)))
      numbers_[*attribute].emplace(row.text(tables.origins.rule), row.integer(tables.origins.origin_no));
  });
}

int16_t Origins::number_of(size_t attribute, std::string_view rule, store::Output& output) {
  auto& numbers = numbers_[attribute];
  if (const auto found = numbers.find(rule); found != numbers.end()) return found->second;
  const std::string text(rule);
  return numbers[text] = output.number_origin(dataset_.name, dataset_.attributes[attribute].name, text);
}

}  // namespace er::survive
