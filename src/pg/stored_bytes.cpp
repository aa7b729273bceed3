#include "pg/stored_bytes.h"

#include "base/bytes.h"

extern "C" {
#include <access/heapam.h>
#include <access/xact.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
}

namespace er::pg {

void append_columns(Oid table, std::string& bytes) {
  Relation relation = call([&] { return table_open(table, AccessShareLock); });
  for (int i = 0; i < RelationGetDescr(relation)->natts; ++i) {
    const FormData_pg_attribute& column = *TupleDescAttr(RelationGetDescr(relation), i);
    append_sized(bytes, NameStr(column.attname));
    bytes.append(bytes_of(column.atttypid)).append(bytes_of(column.atttypmod)).append(bytes_of(column.attcollation));
  }
  call([&] { table_close(relation, NoLock); });
}

void append_stored_rows(Oid table, Snapshot snapshot, std::string& bytes) {
  append_columns(table, bytes);
  call([&] {
    Relation relation = table_open(table, NoLock);
    if (relation->rd_rel->relkind == RELKIND_RELATION) {  // else Table refuses to read it
      if (snapshot == nullptr) CommandCounterIncrement();
      Snapshot used = RegisterSnapshot(snapshot != nullptr ? snapshot : GetLatestSnapshot());
      TableScanDesc scan = table_beginscan(relation, used, 0, nullptr);
      while (const HeapTupleData* row = heap_getnext(scan, ForwardScanDirection))
        append_sized(bytes, {reinterpret_cast<const char*>(row->t_data->t_bits), row->t_len - SizeofHeapTupleHeader});
      table_endscan(scan);
      UnregisterSnapshot(used);
    }
    table_close(relation, NoLock);
  });
}

}  // namespace er::pg
