#include "stage/restager.h"

namespace er::stage {

Restager::Restager(store::Batch& batch, store::Records& records, const Feed& feed, store::RowRules* rules,
                   store::Step& step)
    : batch_(batch),
      records_(records),
      layout_(records.layout()),
      feed_(feed),
      step_(step),
      intake_(batch, feed, nullptr, rules) {}

void Restager::add(const pg::StoredRow& record) {
  if (layout_.state_of(record) != store::RecordState::deleted) ++step_.counts.read;
  if (!layout_.is_active(record)) return;
  intake_.add_record(record, Origin::record);
  packed_.clear();
  pg::pack(records_.stored_columns(), record, packed_);
  stored_.push_back({pg::unpack_copy(records_.stored_columns(), packed_, memory_.context()), record.place});
}

bool Restager::stays_the_same(const Arrival& arrival, pg::RowView stored) const {
  for (size_t i = 0; i < records_.columns().size(); ++i) {
    if (i != layout_.number && i != layout_.state &&
        !pg::identical(records_.columns()[i], arrival.values[i], stored[i]))
      return false;
  }
  return true;
}

void Restager::write() {
  const store::StepTimer timer(step_);
  const store::Dataset& dataset = *feed_.dataset;
  std::optional<Problems> violations(std::in_place, batch_, Problems::Kind::violations, feed_.source, dataset.name);
  RecordWriter writer(batch_, records_, feed_.source, dataset, step_);
  Choice choice(dataset, false);
  std::ranges::sort(stored_, {}, [&](const pg::StoredRow& record) { return layout_.key_of(record); });
  auto stored = stored_.begin();
  std::optional<std::string> next_listed =
      "";  // few keys have a violation, so the index is asked for the next that has
  intake_.for_each_key([&](Intake::Group group) {
    const pg::StoredRow& record = *stored++;
    const Datum key = record.values[layout_.key];
    bool has_violation = false;
    bool hangs_on_another = false;
    if (next_listed && *next_listed < layout_.key_of(record)) {
      const pg::StoredRow* violation = violations->first_from(key);
      next_listed =
          violation == nullptr ? std::nullopt : std::optional<std::string>(violation->text(Problems::source_key));
    }
    if (next_listed == layout_.key_of(record)) {
      violations->for_each_under(key, [&](const pg::StoredRow& violation) {
        has_violation = true;
        hangs_on_another = hangs_on_another || violation.flag(Problems::may_mend);
      });
    }
    if (!has_violation && group.front()->findings.empty() && stays_the_same(*group.front(), record)) return;
    writer.rejects().for_each_under(key, [&](const pg::StoredRow&) { hangs_on_another = true; });
    if (hangs_on_another) return;
    choice.make(group, {});
    writer.write(choice, key, &record, intake_.converter());
  });
  violations.reset();  // the first sync builds the table's indexes, for which it must not be open
  writer.sync();
}

}  // namespace er::stage
