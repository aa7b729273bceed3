#include "steward/named_records.h"

#include "pg/row.h"

extern "C" {
#include <access/htup_details.h>
#include <utils/typcache.h>
}

namespace er::steward {
namespace {

[[noreturn]] void refuse(const char* problem) {
  throw Error(sqlstate::invalid_parameter_value, concat("records ", problem),
              "Give (source, key) rows, as in ARRAY[('crm', '17'), ('web', 'ana84')].");
}

NamedRecord named_record(Datum row) {
  HeapTupleData tuple{};
  TupleDesc descriptor = pg::call([&] {
    tuple.t_data = DatumGetHeapTupleHeader(row);
    tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
    return lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(tuple.t_data), HeapTupleHeaderGetTypMod(tuple.t_data));
  });
  if (descriptor->natts != 2) refuse("holds a row that has not two fields");

  pg::Row fields(2);
  pg::call([&] { heap_deform_tuple(&tuple, descriptor, fields.values(), fields.nulls()); });
  if (!fields[0] || !fields[1]) refuse("holds a NULL");
  const auto text_of = [&](int field) {
    return std::string(pg::Printer(TupleDescAttr(descriptor, field)->atttypid)(*fields[field]));
  };
  return {text_of(0), text_of(1)};
}

}  // namespace

std::vector<NamedRecord> named_records(Datum rows) {
  std::vector<NamedRecord> records;
  for (const pg::Value row : pg::elements_of(rows)) {
    if (!row) refuse("holds a NULL");
    records.push_back(named_record(*row));
  }
  if (records.empty()) refuse("is empty");
  return records;
}

}  // namespace er::steward
