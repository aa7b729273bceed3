#include "store/versioned_table.h"

#include <array>

#include "catalog/schema.h"
#include "pg/key_text.h"
#include "pg/names.h"
#include "pg/settings.h"
#include "store/ordered_writer.h"
#include "store/replace_rows.h"

namespace er::store {

VersionedTable::VersionedTable(Batch& batch, const std::string& name, pg::Fields fields)
    : batch_(batch),
      entry_(batch.table(name)),
      fields_(std::move(fields)),
      has_unique_key_(entry_.format->indexes_of(entry_.dataset).front().is_unique),
      unfilled_(entry_.filled_in == 0) {
  if (fields_.empty()) {
    // From the twin, which has no columns that users have added.
    fields_ = pg::fields_of(batch.entity.open(entry_.format->history_name(entry_.dataset))->columns());
    std::erase_if(fields_, [](const pg::Field& field) { return field.name == "batch_id" || field.name == "er_until"; });
  }
  fields_.push_back({"batch_id", INT8OID});
  open();
  columns_.assign(table_->columns().begin(), table_->columns().end() - 1);
  given_ = new_row();
  scratch_ = pg::Row(columns_.size() + 2);
  for (const catalog::TableFormat::Index& index : entry_.format->indexes_of(entry_.dataset)) {
    std::vector<size_t>& positions = index_columns_.emplace_back();
    for (const size_t column : index.columns)
      positions.push_back(pg::require_column(columns_, entry_.format->columns[column].name, name));
  }
  if (is_published()) id_column_ = pg::require_column(columns_, "global_id", name);
  // Once a trigger's events are waiting, no index can be built.
  if (unfilled_ && !batch.dry_run && pg::TableWriter::needs_sql(*table_)) create_missing_indexes();
}

VersionedTable::~VersionedTable() = default;

void VersionedTable::open() {
  const pg::AllocateIn own(memory_);
  table_ = batch_.entity.open(entry_.name, fields_);
  lookups_.resize(entry_.format->indexes.size());
}

void VersionedTable::close() {
  writer_.reset();
  lookups_.clear();
  table_.reset();
}

void VersionedTable::create_missing_indexes() {
  for (const catalog::MissingIndex& index :
       catalog::missing_indexes(batch_.entity.name(), *entry_.format, entry_.dataset, true)) {
    close();
    {
      const Progress::Aside progress(batch_.progress, concat("index ", entry_.name));
      constexpr size_t least_kb = 1024;
      pg::LocalSettings settings;
      settings.set("maintenance_work_mem", concat(std::max(least_kb, batch_.workspace.memory_limit / 1024 / 3)));
      const auto helpers = std::min<size_t>(max_parallel_maintenance_workers, batch_.workspace.threads - 1);
      settings.set("max_parallel_maintenance_workers", concat(helpers));
      pg::execute(index.statement);
    }
    open();
  }
}

pg::Lookup& VersionedTable::lookup(size_t index) {
  if (!lookups_.at(index)) {
    const pg::AllocateIn own(memory_);
    lookups_[index] = std::make_unique<pg::Lookup>(*table_, index_columns_[index]);
  }
  return *lookups_[index];
}

pg::Table& VersionedTable::history() {
  if (!history_) {
    const pg::AllocateIn own(memory_);
    pg::Fields fields = fields_;
    fields.push_back({"er_until", INT8OID});
    history_ = batch_.entity.open(entry_.format->history_name(entry_.dataset), fields);
  }
  return *history_;
}

void VersionedTable::scan(pg::RowVisitor visit) const {
  if (!unfilled_) table_->scan(visit);
}

void VersionedTable::find(size_t index, pg::Key key, pg::RowVisitor visit) {
  if (!unfilled_) lookup(index).find(key, visit);
}

const pg::StoredRow* VersionedTable::first(size_t index, pg::Key key) {
  return unfilled_ ? nullptr : lookup(index).first(key);
}

void VersionedTable::scan_history(int64_t replaced_in, pg::RowVisitor visit) {
  if (unfilled_) return;
  const std::array until{columns_.size() + 1};
  pg::Lookup(history(), until).find({Int64GetDatum(replaced_in)}, visit);
}

pg::RowView VersionedTable::row_of(pg::Values values) {
  for (size_t i = 0; i < given_.size(); ++i) given_.set(i, i < values.size() ? values[i] : pg::Value());
  return given_;
}

bool VersionedTable::begin_write(pg::RowView row, const char* change) {
  if (batch_.dry_run) {
    batch_.dry_run(entry_.name, std::string(pg::KeyText(columns_, index_columns_[0])(row).value_or("")), change);
    return false;
  }
  if (!writer_) {
    const pg::AllocateIn own(memory_);
    const bool has_users_key =
        is_published() && !unfilled_ && count_unique_indexes(*table_) > (has_unique_key_ ? 1 : 0);
    writer_ = has_users_key ? open_ordered_writer(*table_, batch_.workspace) : pg::TableWriter::open(*table_);
    if (is_published()) touched_ = &batch_.changes.touched(entry_.name);
    if (entry_.format->role != catalog::Role::bookkeeping) batch_.changed_data = true;
  }
  has_unsynced_writes_ = true;
  return true;
}

pg::RowView VersionedTable::stamped(pg::RowView row) {
  std::copy_n(row.values, columns_.size(), scratch_.values());
  std::copy_n(row.nulls, columns_.size(), scratch_.nulls());
  scratch_.set(columns_.size(), Int64GetDatum(batch_.id));
  return scratch_;
}

void VersionedTable::keep(pg::RowView version, bool key_only) {
  if (key_only) {
    scratch_.clear();
    for (const size_t column : index_columns_[0]) scratch_.set(column, version[column]);
  } else {
    if (batch_of(version) == batch_.id) return;  // no finished batch ever showed it
    stamped(version);
    scratch_.set(columns_.size(), version[columns_.size()]);
  }
  scratch_.set(columns_.size() + 1, Int64GetDatum(batch_.id));
  if (!history_writer_) {
    const pg::AllocateIn own(memory_);
    history_writer_ = pg::TableWriter::open(history());
  }
  history_writer_->insert(scratch_);
}

void VersionedTable::insert(pg::RowView row) {
  ++counts_.inserted;
  if (!begin_write(row, "insert")) return;
  if (!unfilled_ && entry_.filled_in != batch_.id) keep(row, true);
  if (touched_ != nullptr) touched_->gained(row.integer(id_column_));
  writer_->insert(stamped(row));
}

void VersionedTable::remove(const pg::StoredRow& stored) {
  ++counts_.deleted;
  if (!begin_write(stored, "delete")) return;
  keep(stored, false);
  if (touched_ != nullptr) touched_->lost(stored.integer(id_column_), batch_of(stored) != batch_.id);
  writer_->remove(stored.place);
}

bool VersionedTable::update(const pg::StoredRow& stored, pg::RowView row) {
  size_t same = 0;
  while (same < columns_.size() && pg::identical(columns_[same], stored[same], row[same])) ++same;
  if (same == columns_.size()) return false;
  ++counts_.updated;
  if (!begin_write(row, "update")) return true;
  keep(stored, false);
  if (touched_ != nullptr) {
    touched_->moved(stored.integer(id_column_), row.integer(id_column_), batch_of(stored) != batch_.id);
  }
  writer_->update(stored.place, stamped(row));
  return true;
}

void VersionedTable::put(pg::RowView row) {
  key_.clear();
  for (const size_t column : index_columns_[0]) key_.push_back(row[column]);
  put(key_, {&row, 1});
}

void VersionedTable::put(pg::Key key, std::span<const pg::RowView> rows) {
  if (unfilled_) {
    for (const pg::RowView row : rows) insert(row);
  } else if (rows.empty()) {
    remove_all(0, key);
  } else if (!has_unique_key_) {
    put_many(key, rows);
  } else if (const pg::StoredRow* stored = first(0, key)) {
    update(*stored, rows.front());
  } else {
    insert(rows.front());
  }
}

void VersionedTable::put_many(pg::Key key, std::span<const pg::RowView> rows) {
  replace_rows(*this, batch_.workspace, key, [&](RowSink add) { std::ranges::for_each(rows, add); });
}

void VersionedTable::remove_all(size_t index, pg::Key key) {
  find(index, key, [&](const pg::StoredRow& stored) { remove(stored); });
}

void VersionedTable::clear(pg::RowVisitor visit) {
  scan([&](const pg::StoredRow& stored) {
    visit(stored);
    remove(stored);
  });
  if (touched_ != nullptr) touched_->lost_all();
}

void VersionedTable::sync() {
  if (!has_unsynced_writes_) return;
  has_unsynced_writes_ = false;
  writer_->flush();
  if (history_writer_) history_writer_->flush();
  table_->see_own_writes();
  if (history_) history_->see_own_writes();
  count_as_filled();
}

void VersionedTable::count_as_filled() {
  if (!unfilled_) return;
  unfilled_ = false;
  entry_.filled_in = batch_.id;
  batch_.save(entry_);
  create_missing_indexes();
}

}  // namespace er::store
