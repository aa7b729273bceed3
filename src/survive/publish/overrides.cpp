#include "survive/publish/overrides.h"

namespace er::survive {

using catalog::tables;

void Overrides::list_holders() {
  holders_.emplace();
  store::RecordNo next = 0;
  while (const pg::StoredRow* pin = table_.first_from(tables.overrides.by_record, {Int32GetDatum(next)}))
    next = holders_->emplace_back(static_cast<store::RecordNo>(pin->integer(tables.overrides.record_no))) + 1;
}

bool Overrides::has_pins(store::RecordNo record) {
  return holders_ ? std::ranges::binary_search(*holders_, record)
                  : table_.first(tables.overrides.by_record, {Int32GetDatum(record)}) != nullptr;
}

// Only a record's newest pin of each attribute is read, however many older ones it has.
void Overrides::apply(Group& records, GoldenRow& golden) {
  if (table_.is_unfilled()) return;
  const store::RecordLayout layout(dataset_);
  std::vector<Pin> pins;
  records.for_each([&](uint32_t position, pg::RowView member) {
    if (!has_pins(layout.number_of(member))) return;
    for (size_t attribute = 0; attribute < dataset_.attributes.size(); ++attribute) {
      const pg::StoredRow* row = table_.last(
          tables.overrides.by_record, {member[layout.number], pg::make_text(dataset_.attributes[attribute].name)});
      if (row == nullptr) continue;
      pins.push_back({row->integer(tables.overrides.decision_id), attribute, {}, position});
      if ((*row)[tables.overrides.value]) pins.back().text = row->text(tables.overrides.value);
    }
  });
  std::ranges::sort(pins, {}, [](const Pin& pin) { return std::pair(pin.attribute, -pin.decision); });
  for (size_t i = 0; i < pins.size(); ++i) {
    if (i > 0 && pins[i - 1].attribute == pins[i].attribute) continue;
    golden.values.set(pins[i].attribute, value_of(pins[i]));
    golden.origins[pins[i].attribute] = {records[pins[i].holder], "override", GoldenRow::Treatment::pinned};
  }
}

// The cast can fail if the type has changed since the value was pinned, as when an enum's label is renamed.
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
