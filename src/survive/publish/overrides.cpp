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

void Overrides::for_each_of(std::span<const pg::RowView> records, FunctionRef<void(size_t, pg::Value)> visit) {
  if (is_unfilled()) return;
  const store::RecordLayout layout(dataset_);
  std::vector<Pin> pins;
  for (const pg::RowView member : records) {
    if (!all_) {
      find(by_record, {member[layout.number]}, [&](const pg::StoredRow& row) { note(row, pins); });
    } else if (const auto found = all_->find(layout.number_of(member)); found != all_->end()) {
      pins.insert(pins.end(), found->second.begin(), found->second.end());
    }
  }
  std::ranges::sort(pins, {}, &Pin::decision);
  for (const Pin& pin : pins) {
    pg::Value pinned;
    if (pin.text)
      pinned = pg::Cast(pg::Column::of({}, TEXTOID), dataset_.attributes[pin.attribute])(pg::make_text(*pin.text));
    visit(pin.attribute, pinned);
  }
}

}  // namespace er::survive
