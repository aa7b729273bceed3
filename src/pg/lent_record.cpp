#include "pg/lent_record.h"

#include <algorithm>

extern "C" {
#include <utils/expandedrecord.h>
}

namespace er::pg {

LentRecord::LentRecord(Oid type, int32 typmod, MemoryContext memory)
    : record_(call([&] { return make_expanded_record_from_typeid(type, typmod, memory); })) {}

TupleDesc LentRecord::descriptor() const { return record_->er_tupdesc; }

// The server's own setter would copy each value.
Datum LentRecord::lend(RowView row) {
  std::copy_n(row.values, record_->nfields, record_->dvalues);
  std::copy_n(row.nulls, record_->nfields, record_->dnulls);
  record_->flags |= ER_FLAG_DVALUES_VALID;
  record_->flat_size = 0;
#if PG_VERSION_NUM >= 160000
  return ExpandedRecordGetRODatum(record_);
#else
  // This version packs an aggregate's result unless the pointer to it lies in the current memory.
  void* pointer = call([] { return palloc(EXPANDED_POINTER_SIZE); });
  return PointerGetDatum(memcpy(pointer, record_->hdr.eoh_ro_ptr, EXPANDED_POINTER_SIZE));
#endif
}

}  // namespace er::pg
