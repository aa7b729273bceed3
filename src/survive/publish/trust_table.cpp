#include "survive/publish/trust_table.h"

#include <set>

namespace er::survive {

TrustTable::TrustTable(const catalog::Configuration& config, const catalog::Dataset& dataset, int64_t as_of)
    : layout_(dataset), as_of_(as_of) {
  std::set<std::string> decaying;
  for (const catalog::Trust& trust : config.trust) {
    if (trust.dataset != &dataset) continue;
    const size_t column = pg::require_column(dataset.attributes, trust.attribute, "the entity");
    std::vector<TrustLine>& lines = by_source_[trust.source];
    lines.resize(layout_.attribute_count);
    lines[column] = {.max = trust.max,
                     .min = trust.min,
                     .decay = static_cast<int64_t>(trust.decay_seconds * USECS_PER_SEC),
                     .curve = curve_named(trust.curve)};
    if (lines[column].decay != 0) decaying.insert(trust.source);
  }
  decays_ = !decaying.empty();
  for (const catalog::Feed& feed : config.feeds) {
    if (feed.dataset != &dataset || !feed.updated_column.empty() || !decaying.contains(feed.source)) continue;
    throw Error(sqlstate::object_not_in_prerequisite_state,
                concat("the trust of source ", quoted_name(feed.source), " decays, but its records have no age"),
                "Give er.add_source an updated_column, or set the trust without a decay.");
  }
}

TrustLine TrustTable::line_of(pg::RowView record, size_t column) const {
  const auto lines = by_source_.find(layout_.source_of(record));
  TrustLine line = lines == by_source_.end() ? TrustLine() : lines->second[column];
  line.start = record[layout_.updated] ? record.integer(layout_.updated) : DT_NOBEGIN;
  // A value of unknown age counts as old.
  if (line.decay != 0 && TIMESTAMP_NOT_FINITE(line.start)) line = {.max = line.start < 0 ? line.min : line.max};
  if (record[layout_.confidence]) {
    line.max *= record.real(layout_.confidence);
    line.min *= record.real(layout_.confidence);
  }
  return line;
}

size_t TrustTable::keep_best(Group& group, Candidates candidates, const Subject& column) {
  size_t present = 0;
  std::optional<TrustLine> best;
  double highest = 0;
  group.for_each(candidates, [&](uint32_t record, pg::RowView row) {
    if (!column.is_in(row)) return;
    candidates[present++] = record;
    const TrustLine line = line_of(row, column.position());
    if (const double trust = line.at(as_of_); !best || trust > highest)
      std::tie(best, highest) = std::pair(line, trust);
  });
  if (present <= 1) return present == 0 ? candidates.size() : 1;

  size_t kept = 0;
  group.for_each(candidates.first(present), [&](uint32_t record, pg::RowView row) {
    const TrustLine line = line_of(row, column.position());
    if (line.at(as_of_) == highest) candidates[kept++] = record;
    // Only a change against the best matters, not how the losers rank among themselves.
    if (decays_ && line != *best) next_change_ = next_change_of_order(*best, line, as_of_, next_change_);
  });
  return kept;
}

}  // namespace er::survive
