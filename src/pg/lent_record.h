#pragma once

#include "pg/row.h"

struct ExpandedRecordHeader;

namespace er::pg {

// Hands rows to the server as composite values without packing them, so that `(r).*` need not walk a tuple for each
// field. Whoever keeps such a value packs it, as with any expanded object.
class LentRecord {
 public:
  // It lives as long as `memory`.
  LentRecord(Oid type, int32 typmod, MemoryContext memory);

  TupleDesc descriptor() const;

  // Valid until the next call, and while what the row points to is. No value may be stored out of line.
  Datum lend(RowView row);

 private:
  ExpandedRecordHeader* record_;
};

}  // namespace er::pg
