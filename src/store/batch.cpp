#include "store/batch.h"

#include "pg/settings.h"
#include "pg/table_writer.h"

namespace er::store {

Counts& Counts::operator+=(const Counts& other) {
  read += other.read;
  inserted += other.inserted;
  updated += other.updated;
  deleted += other.deleted;
  rejected += other.rejected;
  return *this;
}

namespace {
const auto& states = catalog::tables.states;
}  // namespace

Batch::Batch(Entity& entity, int64_t id, int64_t as_of)
    : entity(entity), id(id), as_of(as_of), workspace(pg::make_workspace()), progress(entity.schema()) {
  entity.open(states.name())->scan([&](const pg::StoredRow& row) {
    const std::string table(row.text(states.table_name));
    const auto [format, dataset] = format_of(table);
    tables_[table] = {table, format, dataset, row.integer(states.filled_in),
                      static_cast<RecordNo>(row.integer(states.last_record_no))};
  });
}

Step& Batch::add_step(std::string name, std::string source, std::string dataset) {
  Step& step = *steps_.emplace_back(std::make_unique<Step>());
  step.name = std::move(name);
  step.source = std::move(source);
  step.dataset = std::move(dataset);
  return step;
}

TableEntry& Batch::table(const std::string& name) {
  const auto found = tables_.find(name);
  if (found != tables_.end()) return found->second;
  throw catalog::damage(concat("er_tables does not list ", quoted_name(name)));
}

void Batch::save(const TableEntry& entry) {
  const auto table = entity.open(states.name());
  const auto writer = pg::TableWriter::open(*table);
  pg::Row saved = table->new_row();
  table->scan([&](const pg::StoredRow& row) {
    if (row.text(states.table_name) != entry.name) return;
    saved.assign(row);
    saved.set(states.filled_in, Int64GetDatum(entry.filled_in));
    saved.set(states.last_record_no, Int32GetDatum(entry.last_record_no));
    writer->update(row.place, saved);
  });
}

}  // namespace er::store
