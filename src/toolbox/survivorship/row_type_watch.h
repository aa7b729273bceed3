// An aggregate keeps values from call to call, and a function in the same query can alter their row type meanwhile.
// Reading them by the new description would crash, so the aggregates check for that first.
#pragma once

#include <vector>

#include "pg/guard.h"

struct TypeCacheEntry;

namespace er::toolbox {

class RowTypeWatch {
 public:
  // Watches the named row types within a type, however deep in arrays, domains, ranges or other rows.
  explicit RowTypeWatch(Oid type) { add(type); }
  void add(Oid type);

  // Fails if the columns of one of them have changed.
  void check() {
    if (!watched_.empty()) check_watched();
  }

 private:
  struct Watched {
    const TypeCacheEntry* entry;  // the server keeps it for the whole session
    uint64 version;
    std::vector<Oid> column_types;
  };

  void check_watched();

  std::vector<Watched> watched_;
};

}  // namespace er::toolbox
