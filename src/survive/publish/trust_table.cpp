#include "survive/publish/trust_table.h"

extern "C" {
#include <utils/timestamp.h>
}

namespace er::survive {

TrustTable::TrustTable(const store::Entity& entity, const store::Dataset& dataset, int64_t as_of)
    : layout_(dataset), as_of_(as_of) {
  for (const store::ConfigRow& row : entity.config("er_trust", "dataset", dataset.name)) {
    const size_t column = pg::require_column(dataset.attributes, row.text("attribute"), "the entity");
    std::vector<TrustLine>& lines = by_source_[row.text("source_name")];
    lines.resize(layout_.attribute_count);
    lines[column] = {.max = row.real("max"),
                     .min = row.real("min"),
                     .decay = static_cast<int64_t>(row.real("decay_seconds") * USECS_PER_SEC),
                     .curve = curve_named(row.text("curve"))};
    decays_ = decays_ || lines[column].decay != 0;
  }
}

double TrustTable::trust(pg::RowView record, size_t column) {
  const auto lines = by_source_.find(layout_.source_of(record));
  TrustLine line = lines == by_source_.end() || column >= layout_.attribute_count ? TrustLine() : lines->second[column];
  line.start = record[layout_.updated] ? record.integer(layout_.updated) : DT_NOBEGIN;
  // A value of unknown age counts as old.
  if (line.decay != 0 && TIMESTAMP_NOT_FINITE(line.start)) line = {.max = line.start < 0 ? line.min : line.max};
  if (record[layout_.confidence]) {
    line.max *= record.real(layout_.confidence);
    line.min *= record.real(layout_.confidence);
  }
  const double trust = line.at(as_of_);
  if (decays_) asked_.push_back({column, trust, line});
  return trust;
}

// A ranking cannot change before two neighbours in it do.
std::optional<int64_t> TrustTable::next_change() {
  std::ranges::sort(asked_, {}, [](const Asked& asked) { return std::pair(asked.column, asked.trust); });
  std::optional<int64_t> first;
  for (size_t i = 1; i < asked_.size(); ++i) {
    if (asked_[i - 1].column != asked_[i].column) continue;
    const std::optional<int64_t> change = next_change_of_order(asked_[i - 1].line, asked_[i].line, as_of_);
    if (change && (!first || change < first)) first = change;
  }
  asked_.clear();
  return first;
}

}  // namespace er::survive
