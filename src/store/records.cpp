#include "store/records.h"

extern "C" {
#include <catalog/pg_collation_d.h>
}

namespace er::store {

pg::Columns readable_columns(const catalog::Dataset& dataset) {
  pg::Columns columns = dataset.attributes;
  for (const size_t column : {tables.records.source_name, tables.records.source_key}) {
    columns.push_back(pg::Column::of(tables.records.columns[column].name, TEXTOID));
    columns.back().collation = C_COLLATION_OID;
  }
  return columns;
}

}  // namespace er::store
