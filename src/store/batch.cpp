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

enum EntryColumn : size_t { name, history, indexes, unique_key, published, bookkeeping, filled_in, last_record_no };

std::unique_ptr<pg::Table> open_entries(const Entity& entity) {
  return entity.open("er_tables", {{"name", TEXTOID},
                                   {"history", TEXTOID},
                                   {"indexes", TEXTARRAYOID},
                                   {"unique_key", BOOLOID},
                                   {"published", BOOLOID},
                                   {"bookkeeping", BOOLOID},
                                   {"filled_in", INT8OID},
                                   {"last_record_no", INT4OID}});
}

}  // namespace

Batch::Batch(Entity& entity, int64_t id, int64_t as_of)
    : entity(entity), id(id), as_of(as_of), workspace(pg::make_workspace()), progress(entity.schema()) {
  open_entries(entity)->scan([&](const pg::StoredRow& row) {
    const std::string table(row.text(name));
    tables_[table] = {.name = table,
                      .history = std::string(row.text(history)),
                      .indexes = row[indexes] ? pg::strings_of(row.values[indexes]) : std::vector<std::string>(),
                      .unique_key = row.flag(unique_key),
                      .published = row.flag(published),
                      .bookkeeping = row.flag(bookkeeping),
                      .filled_in = row.integer(filled_in),
                      .last_record_no = static_cast<RecordNo>(row.integer(last_record_no))};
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
  if (found != tables_.end() && !found->second.indexes.empty()) return found->second;
  throw Error(sqlstate::data_corrupted, concat("er_tables does not list ", quoted_name(name)),
              "Restore the entity from a dump.");
}

void Batch::save(const TableEntry& entry) {
  const auto table = open_entries(entity);
  const auto writer = pg::TableWriter::open(*table);
  pg::Row saved = table->new_row();
  table->scan([&](const pg::StoredRow& row) {
    if (row.text(name) != entry.name) return;
    saved.assign(row);
    saved.set(filled_in, Int64GetDatum(entry.filled_in));
    saved.set(last_record_no, Int32GetDatum(entry.last_record_no));
    writer->update(row.place, saved);
  });
}

}  // namespace er::store
