#include "store/writer.h"

#include <array>

#include "catalog/schema.h"
#include "pg/names.h"
#include "pg/settings.h"
#include "store/ordered_writer.h"

extern "C" {
#include <commands/sequence.h>
#include <utils/fmgrprotos.h>
}

namespace er::store {

class Writer::Sink final : public EditSink {
 public:
  Sink(Writer& writer, const TableView& table)
      : writer_(writer),
        table_(table),
        batch_id_(table.view.batch_id),
        size_(table.columns().size()),
        row_(size_ + 2),
        notes_inserts_(table.state().filled_in != 0 && table.state().filled_in != batch_id_) {
    stored_ = table.open_table();
    // Once a trigger's events are waiting, no index can be built.
    if (table.state().filled_in == 0 && pg::TableWriter::needs_sql(*stored_)) {
      stored_.reset();
      writer.build_indexes(table);
      stored_ = table.open_table();
    }
    const bool is_published = table.format.role == catalog::Role::published;
    const bool has_users_key =
        is_published && !table.is_unfilled() && count_unique_indexes(*stored_) > (table.has_unique_key() ? 1 : 0);
    rows_ = has_users_key ? open_ordered_writer(*stored_, table.view.workspace) : pg::TableWriter::open(*stored_);
    if (is_published) touched_ = &writer.changes.touched(table);
  }

  void insert(pg::RowView row) override {
    if (notes_inserts_) {
      row_.clear();
      for (const size_t column : table_.index_columns(0)) row_.set(column, row[column]);
      add_to_history();
    }
    if (touched_ != nullptr) touched_->gained(id_in(row));
    rows_->insert(with_batch(row, batch_id_));
  }

  void update(const pg::StoredRow& stored, pg::RowView row) override {
    const bool was_shown = keep(stored);
    if (touched_ != nullptr) touched_->moved(id_in(stored), id_in(row), was_shown);
    rows_->update(stored.place, with_batch(row, batch_id_));
  }

  void remove(const pg::StoredRow& stored) override {
    const bool was_shown = keep(stored);
    if (touched_ != nullptr) touched_->lost(id_in(stored), was_shown);
    rows_->remove(stored.place);
  }

  void finish(bool has_removed_all) override {
    rows_->flush();
    if (versions_) versions_->flush();
    if (has_removed_all && touched_ != nullptr) touched_->lost_all();
    rows_.reset();
    stored_.reset();
    writer_.count_as_filled(table_);
    writer_.save_state(table_);
  }

 private:
  // The global ID is a published table's last column.
  GlobalId id_in(pg::RowView row) const { return row.integer(size_ - 1); }

  pg::RowView with_batch(pg::RowView row, int64_t batch_id) {
    std::copy_n(row.values, size_, row_.values());
    std::copy_n(row.nulls, size_, row_.nulls());
    row_.set(size_, Int64GetDatum(batch_id));
    return row_;
  }

  // Copies the version to the history, unless this batch wrote it and so nobody has seen it. Returns whether it did.
  bool keep(pg::RowView version) {
    if (table_.batch_of(version) == batch_id_) return false;
    with_batch(version, table_.batch_of(version));
    add_to_history();
    return true;
  }

  void add_to_history() {
    if (!history_) {
      const pg::AllocateIn own(memory_);
      history_ = table_.open_history();
      versions_ = pg::TableWriter::open(*history_);
    }
    row_.set(size_ + 1, Int64GetDatum(batch_id_));
    versions_->insert(row_);
  }

  Writer& writer_;
  const TableView& table_;
  int64_t batch_id_;
  size_t size_;  // of a row, before its batch_id
  pg::Row row_;
  bool notes_inserts_;
  TouchedIds* touched_ = nullptr;
  pg::Arena memory_;
  std::unique_ptr<pg::Table> stored_;
  std::unique_ptr<pg::Table> history_;
  std::unique_ptr<pg::TableWriter> rows_;
  std::unique_ptr<pg::TableWriter> versions_;
};

std::unique_ptr<EditSink> Writer::open(TableView& table) {
  if (table.format.role != catalog::Role::bookkeeping) has_changed_data = true;
  return std::make_unique<Sink>(*this, table);
}

void Writer::count_as_filled(const TableView& table) {
  if (table.state().filled_in != 0) return;
  table.state_.filled_in = view_.batch_id;
  unsaved_states_.insert(&table.state());
  save_state(table);
  build_indexes(table);
}

void Writer::build_indexes(const TableView& table) {
  constexpr size_t least_kb = 1024;
  pg::LocalSettings settings;
  settings.set("maintenance_work_mem", concat(std::max(least_kb, view_.workspace.memory_limit / 1024 / 3)));
  settings.set("max_parallel_maintenance_workers",
               concat(std::min<size_t>(max_parallel_maintenance_workers, view_.workspace.threads - 1)));
  view_.progress.interrupt_with(concat("index ", table.name()), [&] {
    for (const auto& index : catalog::missing_indexes(view_.entity.name(), table.format, table.dataset.name, true))
      pg::execute(index.statement);
  });
}

void Writer::save_state(const TableView& table) {
  if (unsaved_states_.erase(&table.state()) == 0) return;
  const auto states = view_.entity.open(tables.states);
  const auto writer = pg::TableWriter::open(*states);
  pg::Row saved = states->new_row();
  pg::Lookup(*states, std::array{tables.states.table_name})
      .find({pg::make_text(table.name())}, [&](const pg::StoredRow& row) {
        saved.assign(row);
        saved.set(tables.states.filled_in, Int64GetDatum(table.state().filled_in));
        saved.set(tables.states.last_record_no, Int32GetDatum(table.state().last_record_no));
        writer->update(row.place, saved);
      });
}

int64_t Writer::draw_numbers(const TableView& table, int64_t count) {
  if (table.format.traits.sequence != nullptr) return draw_from_sequence(table, count);
  RecordNo& last = table.state_.last_record_no;
  if (last > most_records - count) {
    throw Error(sqlstate::program_limit_exceeded, concat("a dataset cannot hold more than ", most_records, " records"),
                "Divide the records between entities.");
  }
  unsaved_states_.insert(&table.state());
  return std::exchange(last, last + count) + 1;
}

// No number that is in use is drawn again, even if somebody has set the sequence back.
int64_t Writer::draw_from_sequence(const TableView& table, int64_t count) {
  const Oid sequence = view_.entity.table_oid(table.format.traits.sequence);
  const auto draw = [&] { return pg::call([&] { return nextval_internal(sequence, false); }); };
  int64_t first = draw();
  const auto has_reached_it = [&](const pg::Table& rows) {
    const std::array by_number{table.format.numbered_column.value_or(0)};
    return pg::Lookup(rows, by_number).first_from({Int64GetDatum(first)}) != nullptr;
  };
  const auto lags = [&] {
    return !table.is_unfilled() && (has_reached_it(*table.open_table()) || (table.format.traits.has_history_by_number &&
                                                                            has_reached_it(*table.open_history())));
  };
  const bool has_lagged = checked_sequences_.insert(&table.format).second && lags();
  if (has_lagged) {
    view_.entity.execute("CALL er_internal.advance_sequences()");
    first = draw();
  }
  if (first < 1 || first > (int64_t{1} << 60) - count || (has_lagged && lags())) {
    throw Error(sqlstate::object_not_in_prerequisite_state,
                concat("sequence ", pg::relation_name(sequence), " gave ", first, ", which is in use or out of range"),
                "Undo the ALTER SEQUENCE: it must count upwards from 1, and never start again.");
  }
  // Only the holder of the entity's lock draws, so none is drawn in between. This also drops any cached numbers.
  pg::call([&] { DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum(first + count - 1)); });
  return first;
}

int16_t Writer::number_origin(const std::string& dataset, const std::string& attribute, const std::string& rule) {
  int16_t number = 0;
  view_.entity.execute("SELECT er_internal.origin_number($1, $2, $3)", {dataset, attribute, rule}, {INT2OID},
                       [&](pg::RowView row) { number = static_cast<int16_t>(row.integer(0)); });
  return number;
}

}  // namespace er::store
