#include "toolbox/survivorship/row_type_watch.h"

#include "pg/value_order.h"

extern "C" {
#include <utils/typcache.h>
}

namespace er::toolbox {
namespace {

const TypeCacheEntry* look_up(Oid type) {
  return pg::call([&] { return lookup_type_cache(type, TYPECACHE_TUPDESC); });
}

// A dropped column has InvalidOid.
std::vector<Oid> column_types_of(const TypeCacheEntry* entry) {
  std::vector<Oid> types(entry->tupDesc->natts);
  for (int i = 0; i < entry->tupDesc->natts; ++i) types[i] = TupleDescAttr(entry->tupDesc, i)->atttypid;
  return types;
}

}  // namespace

void RowTypeWatch::add(Oid type) {
  if (type == InvalidOid) return;
  pg::call([] { check_stack_depth(); });
  type = pg::base_type(type);
  for (const auto inner_type : {get_element_type, get_range_subtype, get_multirange_range}) {
    add(pg::call([&] { return inner_type(type); }));
  }
  const TypeCacheEntry* entry = look_up(type);
  if (entry->tupDesc == nullptr || std::ranges::count(watched_, entry, &Watched::entry) > 0) return;
  const std::vector<Oid> column_types = column_types_of(entry);
  watched_.push_back({entry, entry->tupDesc_identifier, column_types});
  for (const Oid column_type : column_types) add(column_type);
}

void RowTypeWatch::check_watched() {
  for (auto& [entry, version, column_types] : watched_) {
    if (entry->tupDesc_identifier == version) continue;
    // The version also changes for harmless reasons, such as ANALYZE.
    if (column_types_of(look_up(entry->type_id)) != column_types) {
      throw Error(sqlstate::datatype_mismatch,
                  concat("type ", pg::type_name(entry->type_id), " was altered while an aggregate held its values"),
                  "Alter the type in a statement of its own.");
    }
    version = entry->tupDesc_identifier;
  }
}

}  // namespace er::toolbox
