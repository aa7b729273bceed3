#include "store/records.h"

namespace er::store {
namespace {

const pg::Fields& own_fields() {
  static const pg::Fields fields{
      {"source_name", TEXTOID},       {"source_key", TEXTOID},  {"er_no", INT4OID},
      {"er_state", CHAROID},          {"er_parent", TEXTOID},   {"er_sequence", NUMERICOID},
      {"er_updated", TIMESTAMPTZOID}, {"er_raw", TEXTARRAYOID}, {"er_confidence", FLOAT8OID}};
  return fields;
}

pg::Fields fields_of_records(const Dataset& dataset) {
  pg::Fields fields = pg::fields_of(dataset.attributes);
  fields.insert(fields.end(), own_fields().begin(), own_fields().end());
  return fields;
}

}  // namespace

pg::Columns readable_columns(const Dataset& dataset) {
  pg::Columns columns = dataset.attributes;
  for (const char* name : {"source_name", "source_key"}) {
    columns.push_back(pg::Column::of(name, TEXTOID));
    columns.back().collation = C_COLLATION_OID;
  }
  return columns;
}

bool Records::is_own_column(std::string_view name) {
  return name == "batch_id" || std::ranges::find(own_fields(), name, &pg::Field::name) != own_fields().end();
}

Records::Records(Batch& batch, const Dataset& dataset)
    : VersionedTable(batch, dataset.table("er_records"), fields_of_records(dataset)),
      batch_(batch),
      entry_(batch.table(dataset.table("er_records"))),
      layout_(dataset) {}

RecordNo Records::add(pg::Row& row) {
  if (entry_.last_record_no == most_records) {
    throw Error(sqlstate::program_limit_exceeded, concat("a dataset cannot hold more than ", most_records, " records"),
                "Divide the records between entities.");
  }
  row.set(layout_.number, Int32GetDatum(++entry_.last_record_no));
  insert(row);
  has_added_ = true;
  return entry_.last_record_no;
}

void Records::sync() {
  VersionedTable::sync();
  if (std::exchange(has_added_, false)) batch_.save(entry_);
}

}  // namespace er::store
