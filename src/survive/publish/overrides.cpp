#include "survive/publish/overrides.h"

namespace er::survive {

Overrides::Overrides(store::Batch& batch)
    : VersionedTable(batch, "er_overrides",
                     {{"decision_id", INT8OID}, {"record_no", INT4OID}, {"attribute", TEXTOID}, {"value", TEXTOID}}),
      dataset_(batch.entity.main_dataset()) {}

void Overrides::note(const pg::StoredRow& row, std::vector<Pin>& pins) const {
  const std::optional<size_t> position = pg::find_column(dataset_.attributes, row.text(attribute));
  if (position)
    pins.push_back(
        {row.integer(decision), *position, row[value] ? std::optional<std::string>(row.text(value)) : std::nullopt});
}

void Overrides::read_all() {
  all_.emplace();
  scan([&](const pg::StoredRow& row) { note(row, (*all_)[static_cast<store::RecordNo>(row.integer(record))]); });
}

void Overrides::for_each_of(Group& records, FunctionRef<void(pg::RowView, size_t, pg::Value)> visit) {
  if (is_unfilled()) return;
  const store::RecordLayout layout(dataset_);
  std::vector<Pin> pins;
  records.for_each([&](uint32_t position, pg::RowView member) {
    const size_t earlier = pins.size();
    if (!all_) {
      find(by_record, {member[layout.number]}, [&](const pg::StoredRow& row) { note(row, pins); });
    } else if (const auto found = all_->find(layout.number_of(member)); found != all_->end()) {
      pins.insert(pins.end(), found->second.begin(), found->second.end());
    }
    for (Pin& pin : std::span(pins).subspan(earlier)) pin.holder = position;
  });
  std::ranges::sort(pins, {}, [](const Pin& pin) { return std::pair(pin.attribute, -pin.decision); });
  for (size_t i = 0; i < pins.size(); ++i) {
    if (i == 0 || pins[i - 1].attribute != pins[i].attribute)
      visit(records[pins[i].holder], pins[i].attribute, value_of(pins[i]));
  }
}

// The type may have changed under it, as when an enum's label is renamed.
pg::Value Overrides::value_of(const Pin& pin) const {
  if (!pin.text) return {};
  const pg::Column& column = dataset_.attributes[pin.attribute];
  pg::Value pinned;
  pg::explained(concat("in the override of ", quoted_name(column.name)),
                concat("End decision ", pin.decision, " with er.release, or override the value again."),
                [&] { pinned = pg::Cast(pg::Column::of({}, TEXTOID), column)(pg::make_text(*pin.text)); });
  return pinned;
}

}  // namespace er::survive
