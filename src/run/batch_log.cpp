#include "run/batch_log.h"

#include <array>

#include "pg/lookup.h"
#include "pg/table_writer.h"

namespace er::run {
namespace {

const auto& batches = catalog::tables.batches;
const std::array<size_t, 1> by_id{0};  // in both tables

LoggedBatch logged(pg::RowView row) {
  return {.id = row.integer(batches.batch_id),
          .kind = std::string(row.text(batches.kind)),
          .failed = row.text(batches.status) == "failed",
          .is_partial = row.text(batches.status) == "running" || row.text(batches.status) == "abandoned",
          .changed = row.flag(batches.changed),
          .parent = row.integer(batches.parent_batch),
          .as_of = row[batches.as_of] ? std::optional(row.integer(batches.as_of)) : std::nullopt};
}

void set_counts(pg::Row& row, size_t column, std::initializer_list<int64_t> counts) {
  for (const int64_t count : counts) row.set(column++, Int64GetDatum(count));
}

void write_steps(const Batch& batch) {
  const auto& steps = catalog::tables.batch_steps;
  const auto table = batch.entity.open(steps);
  const auto writer = pg::TableWriter::open(*table);
  pg::Row row = table->new_row();
  int64_t number = 0;
  for (const LoggedStep& step : batch.steps) {
    const Interval elapsed{std::chrono::duration_cast<std::chrono::microseconds>(step.elapsed).count(), 0, 0};
    const store::Counts& counts = step.counts;
    set_counts(row, steps.batch_id, {batch.id, ++number});
    row.set(steps.step, pg::make_text(step.name));
    row.set(steps.source_name, pg::text_unless_empty(step.source));
    row.set(steps.dataset, pg::text_unless_empty(step.dataset));
    row.set(steps.elapsed, PointerGetDatum(&elapsed));
    set_counts(row, steps.rows_read, {counts.read, counts.inserted, counts.updated, counts.deleted, counts.rejected});
    row.set(steps.skipped, pg::text_unless_empty(step.skipped));
    writer->insert(row);
  }
  writer->flush();
}

void insert(const pg::Table& table, pg::RowView row) {
  const auto writer = pg::TableWriter::open(table);
  writer->insert(row);
  writer->flush();
}

}  // namespace

Totals::Totals(const Batch& batch) {
  for (const LoggedStep& step : batch.steps) {
    if (step.name == "stage") records += step.counts;
    if (step.name == "survive" && step.dataset.empty()) golden += step.counts;
  }
}

BatchLog::BatchLog(const catalog::Entity& entity) : entity_(entity) {
  const auto table = entity.open(batches);
  pg::Lookup rows(*table, by_id);
  const pg::StoredRow* last = rows.last();
  if (last == nullptr) return;
  head_ = logged(*last);
  last_id_ = head_.id;
  if (head_.failed) head_ = parent_of(head_);
}

LoggedBatch BatchLog::parent_of(const LoggedBatch& batch) const {
  if (batch.parent == 0) return {};
  if (const std::optional<LoggedBatch> parent = batch.parent < batch.id ? find(batch.parent) : std::nullopt)
    return *parent;
  throw catalog::damage(concat("the log has lost batch ", batch.parent, ", from which batch ", batch.id, " started"));
}

std::optional<LoggedBatch> BatchLog::find(int64_t id) const {
  const auto table = entity_.open(batches);
  pg::Lookup rows(*table, by_id);
  const pg::StoredRow* row = rows.first({Int64GetDatum(id)});
  return row == nullptr ? std::nullopt : std::optional(logged(*row));
}

void BatchLog::refuse_stale_snapshot() const {
  if (!IsolationUsesXactSnapshot() || last_id_ == 0) return;
  const pg::Table table(entity_.table_oid("batches"), batches.fields(), pg::call([] {
                          CommandCounterIncrement();
                          return GetTransactionSnapshot();
                        }));
  if (pg::Lookup(table, by_id).first({Int64GetDatum(last_id_)}) != nullptr) return;
  throw Error(
      sqlstate::serialization_failure,
      concat("batch ", last_id_, " of entity ", quoted_name(entity_.name()), " finished after this transaction began"),
      "Start the transaction again.");
}

void BatchLog::refuse_to_repeat() const {
  const auto steps = entity_.open(catalog::tables.batch_steps);
  bool has_later = pg::Lookup(*steps, by_id).first_from({Int64GetDatum(next_id())}) != nullptr;
  entity_.open(catalog::tables.states)->scan([&](const pg::StoredRow& state) {
    has_later = has_later || state.integer(catalog::tables.states.filled_in) > last_id_;
  });
  if (has_later) throw catalog::damage("the log has lost its last batches");
}

void BatchLog::refuse_unfinished() const {
  if (!head_.is_partial) return;
  throw Error(sqlstate::object_not_in_prerequisite_state,
              concat("batch ", head_.id, " of entity ", quoted_name(entity_.name()), ", a reapply, is unfinished"),
              "Call er.reapply again to finish it, or er.rollback to undo it.");
}

pg::Row BatchLog::describe(const pg::Table& table, const BatchEntry& entry, const char* outcome) const {
  pg::Row row = table.new_row();
  row.set(batches.batch_id, Int64GetDatum(next_id()));
  row.set(batches.kind, pg::make_text(entry.kind));
  row.set(batches.status, pg::make_text(outcome));
  if (entry.as_of) row.set(batches.as_of, TimestampTzGetDatum(*entry.as_of));
  row.set(batches.run_by, pg::make_text(pg::call([] { return GetUserNameFromId(GetSessionUserId(), false); })));
  row.set(batches.on_behalf_of, pg::make_optional_text(entry.on_behalf_of));
  row.set(batches.started_at, TimestampTzGetDatum(entry.started_at));
  row.set(batches.finished_at, TimestampTzGetDatum(GetCurrentTimestamp()));
  row.set(batches.config_version, Int64GetDatum(entity_.marker_row().config_version));
  row.set(batches.parent_batch, Int64GetDatum(entry.parent));
  row.set(batches.changed, BoolGetDatum(false));
  row.set(batches.comment, pg::make_optional_text(entry.comment));
  return row;
}

void BatchLog::write(const Batch& batch, const BatchEntry& entry) const {
  const auto table = entity_.open(batches);
  pg::Row row = describe(*table, entry, "finished");
  row.set(batches.changed, BoolGetDatum(batch.writer.has_changed_data));
  const auto [records, golden] = Totals(batch);
  set_counts(row, batches.rows_read,
             {records.read, records.inserted, records.updated, records.deleted, records.rejected, golden.inserted,
              golden.updated, golden.deleted});
  insert(*table, row);
  write_steps(batch);
}

void BatchLog::write_unfinished(const BatchEntry& entry) const {
  const auto table = entity_.open(batches);
  pg::Row row = describe(*table, entry, "running");
  row.set(batches.finished_at, {});
  row.set(batches.changed, BoolGetDatum(true));
  insert(*table, row);
}

void BatchLog::write_failure(const BatchEntry& entry, const std::string& message) const {
  refuse_unfinished();
  refuse_to_repeat();
  const auto table = entity_.open(batches);
  pg::Row row = describe(*table, entry, "failed");
  row.set(batches.parent_batch, Int64GetDatum(head_.id));
  row.set(batches.error, pg::make_text(message));
  insert(*table, row);
}

}  // namespace er::run
