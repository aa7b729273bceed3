#include "run/batch_log.h"

#include <array>

#include "pg/lookup.h"
#include "pg/optional_value.h"
#include "pg/table_writer.h"

extern "C" {
#include <access/xact.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
}

namespace er::run {
namespace {

enum BatchColumn : size_t {
  batch_id,
  kind,
  status,
  as_of,
  run_by,
  on_behalf_of,
  started_at,
  finished_at,
  config_version,
  parent_batch,
  changed,
  comment,
  error,
  first_total,
};
constexpr std::array<size_t, 1> by_id{batch_id};

pg::Fields batch_fields() {
  pg::Fields fields{{"batch_id", INT8OID},
                    {"kind", TEXTOID},
                    {"status", TEXTOID},
                    {"as_of", TIMESTAMPTZOID},
                    {"run_by", TEXTOID},
                    {"on_behalf_of", TEXTOID},
                    {"started_at", TIMESTAMPTZOID},
                    {"finished_at", TIMESTAMPTZOID},
                    {"config_version", INT8OID},
                    {"parent_batch", INT8OID},
                    {"changed", BOOLOID},
                    {"comment", TEXTOID},
                    {"error", TEXTOID}};
  for (const char* total : {"rows_read", "rows_inserted", "rows_updated", "rows_deleted", "rows_rejected",
                            "golden_inserted", "golden_updated", "golden_deleted"}) {
    fields.push_back({total, INT8OID});
  }
  return fields;
}

LoggedBatch logged(pg::RowView row) {
  return {.id = row.integer(batch_id),
          .kind = std::string(row.text(kind)),
          .failed = row.text(status) == "failed",
          .is_partial = row.text(status) == "running" || row.text(status) == "abandoned",
          .changed = row.flag(changed),
          .parent = row.integer(parent_batch),
          .as_of = row[as_of] ? std::optional(row.integer(as_of)) : std::nullopt};
}

size_t set_counts(pg::Row& row, size_t column, std::initializer_list<int64_t> counts) {
  for (const int64_t count : counts) row.set(column++, Int64GetDatum(count));
  return column;
}

void write_steps(const store::Batch& batch) {
  const auto table = batch.entity.open("batch_steps", {{"step", TEXTOID},
                                                       {"source_name", TEXTOID},
                                                       {"dataset", TEXTOID},
                                                       {"skipped", TEXTOID},
                                                       {"elapsed", INTERVALOID},
                                                       {"batch_id", INT8OID},
                                                       {"step_no", INT8OID},
                                                       {"rows_read", INT8OID},
                                                       {"rows_inserted", INT8OID},
                                                       {"rows_updated", INT8OID},
                                                       {"rows_deleted", INT8OID},
                                                       {"rows_rejected", INT8OID}});
  const auto writer = pg::TableWriter::open(*table);
  pg::Row row = table->new_row();
  int64_t number = 0;
  for (const auto& step : batch.steps()) {
    size_t column = 0;
    for (const std::string* text : {&step->name, &step->source, &step->dataset, &step->skipped})
      row.set(column++, pg::text_unless_empty(*text));
    const Interval elapsed{std::chrono::duration_cast<std::chrono::microseconds>(step->elapsed).count(), 0, 0};
    row.set(column++, PointerGetDatum(&elapsed));
    const store::Counts& counts = step->counts;
    set_counts(row, column,
               {batch.id, ++number, counts.read, counts.inserted, counts.updated, counts.deleted, counts.rejected});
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

Totals::Totals(const store::Batch& batch) {
  for (const auto& step : batch.steps()) {
    if (step->name == "stage") records += step->counts;
    if (step->name == "survive" && step->dataset.empty()) golden += step->counts;
  }
}

BatchLog::BatchLog(const store::Entity& entity) : entity_(entity) {
  const auto table = entity.open("batches", batch_fields());
  pg::Lookup batches(*table, by_id);
  const pg::StoredRow* last = batches.last();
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
  const auto table = entity_.open("batches", batch_fields());
  pg::Lookup batches(*table, by_id);
  const pg::StoredRow* row = batches.first({Int64GetDatum(id)});
  return row == nullptr ? std::nullopt : std::optional(logged(*row));
}

void BatchLog::refuse_stale_snapshot() const {
  if (!IsolationUsesXactSnapshot() || last_id_ == 0) return;
  const pg::Table table(entity_.table_oid("batches"), batch_fields(), pg::call([] {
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
  const auto steps = entity_.open("batch_steps", {{"batch_id", INT8OID}});
  bool has_later = pg::Lookup(*steps, by_id).first_from({Int64GetDatum(next_id())}) != nullptr;
  entity_.open("er_tables", {{"filled_in", INT8OID}})->scan([&](const pg::StoredRow& state) {
    has_later = has_later || state.integer(0) > last_id_;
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
  row.set(batch_id, Int64GetDatum(next_id()));
  row.set(kind, pg::make_text(entry.kind));
  row.set(status, pg::make_text(outcome));
  if (entry.as_of) row.set(as_of, TimestampTzGetDatum(*entry.as_of));
  row.set(run_by, pg::make_text(pg::call([] { return GetUserNameFromId(GetSessionUserId(), false); })));
  row.set(on_behalf_of, pg::make_optional_text(entry.on_behalf_of));
  row.set(started_at, TimestampTzGetDatum(entry.started_at));
  row.set(finished_at, TimestampTzGetDatum(GetCurrentTimestamp()));
  row.set(config_version, Int64GetDatum(entity_.settings().integer("config_version")));
  row.set(parent_batch, Int64GetDatum(entry.parent));
  row.set(changed, BoolGetDatum(false));
  row.set(comment, pg::make_optional_text(entry.comment));
  return row;
}

void BatchLog::write(const store::Batch& batch, const BatchEntry& entry) const {
  const auto table = entity_.open("batches", batch_fields());
  pg::Row row = describe(*table, entry, "finished");
  row.set(changed, BoolGetDatum(batch.changed_data));
  const auto [records, golden] = Totals(batch);
  set_counts(row, first_total,
             {records.read, records.inserted, records.updated, records.deleted, records.rejected, golden.inserted,
              golden.updated, golden.deleted});
  insert(*table, row);
  write_steps(batch);
}

void BatchLog::write_unfinished(const BatchEntry& entry) const {
  const auto table = entity_.open("batches", batch_fields());
  pg::Row row = describe(*table, entry, "running");
  row.set(finished_at, {});
  row.set(changed, BoolGetDatum(true));
  insert(*table, row);
}

void BatchLog::write_failure(const BatchEntry& entry, const std::string& message) const {
  refuse_unfinished();
  refuse_to_repeat();
  const auto table = entity_.open("batches", batch_fields());
  pg::Row row = describe(*table, entry, "failed");
  row.set(parent_batch, Int64GetDatum(head_.id));
  row.set(error, pg::make_text(message));
  insert(*table, row);
}

}  // namespace er::run
