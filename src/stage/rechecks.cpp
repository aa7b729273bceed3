#include "stage/rechecks.h"

namespace er::stage {

Rechecks::Rechecks(store::Records& records, const Feed& feed, Intake& intake, bool infers_deletes)
    : records_(records),
      feed_(feed),
      intake_(intake),
      source_(pg::make_text(feed.source)),
      has_all_rejects_(infers_deletes),
      rejects_(records.view, tables.rejects, feed.source, *feed.dataset) {}

void Rechecks::add_reject(const pg::StoredRow& reject) {
  if (!reject[tables.rejects.source_key]) return;
  // A row is listed once for each of its findings.
  const std::string row = concat(reject.text(tables.rejects.source_key), reject.text(tables.rejects.given));
  if (std::exchange(last_reject_, row) == row) return;
  intake_.add_reject(reject.text(tables.rejects.source_key), reject.values[tables.rejects.given]);
}

void Rechecks::add_all_rejects() {
  if (std::exchange(has_all_rejects_, true)) return;
  rejects_.for_each([&](const pg::StoredRow& reject) { add_reject(reject); });
}

void Rechecks::add(pg::RowView record) {
  const store::RecordLayout& layout = records_.layout();
  if (layout.is_deleted(record) || added_.has(layout.number_of(record))) return;
  added_.add(layout.number_of(record));
  intake_.add_record(record, Origin::record);
  // If the record fails now, it must not take the place of a newer row that waits in the rejects.
  if (has_all_rejects_) return;
  rejects_.for_each_under(record.values[layout.key], [&](const pg::StoredRow& reject) { add_reject(reject); });
}

void Rechecks::add_all_records() {
  records_.find(tables.records.by_key, {source_}, [&](const pg::StoredRow& record) { add(record); });
}

void Rechecks::add_records_with_rejects(FunctionRef<bool(pg::RowView record)> is_wanted) {
  if (!has_all_rejects_) return;
  rejects_.for_each([&](const pg::StoredRow& reject) {
    if (!reject[tables.rejects.source_key]) return;
    const pg::StoredRow* record = records_.keyed(source_, reject.values[tables.rejects.source_key]);
    if (record != nullptr && is_wanted(*record)) add(*record);
  });
}

void Rechecks::add_records_whose_violations_may_mend() {
  Problems violations(records_.view, tables.violations, feed_.source, *feed_.dataset);
  violations.for_each_that_may_mend([&](const pg::StoredRow& violation) {
    if (const pg::StoredRow* record =
            records_.first(tables.records.by_key, {source_, violation[tables.violations.source_key]}))
      add(*record);
  });
}

void Rechecks::add_only_active_records() {
  records_.find(tables.records.by_key, {source_}, [&](const pg::StoredRow& record) {
    if (records_.layout().is_active(record)) intake_.add_record(record, Origin::record);
  });
}

}  // namespace er::stage
