#include "toolbox/survivorship/aggregate.h"

#include "pg/arguments.h"

extern "C" {
#include <nodes/nodeFuncs.h>
#include <utils/typcache.h>
}

namespace er::toolbox {
namespace {

pg::Column column_of(ArgumentType type) {
  pg::Column column = pg::Column::of({}, type.type);
  column.collation = type.collation;
  return column;
}

// The collation of one argument. That of the call, which all arguments decide, serves only in a window function.
Oid collation_of(FunctionCallInfo fcinfo, int position) {
  const Oid own = pg::call([&] {
    const Aggref* call = AggGetAggref(fcinfo);
    return call == nullptr
               ? InvalidOid
               : exprCollation(reinterpret_cast<Node*>(list_nth_node(TargetEntry, call->args, position - 1)->expr));
  });
  return own != InvalidOid ? own : PG_GET_COLLATION();
}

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

AggregateInput::AggregateInput(ArgumentType type) : column_(column_of(type)), order_(column_) {}

AggregateInput::AggregateInput(FunctionCallInfo fcinfo, int position)
    : AggregateInput(ArgumentType{pg::Arguments(fcinfo).type(position), collation_of(fcinfo, position)}) {}

Datum AggregateInput::copy(Datum value, MemoryContext memory) const {
  const pg::AllocateIn scope(memory);
  return pg::copy_value(column_, value).value_or(0);
}

void AggregateInput::free(Datum copy) const {
  if (!column_.by_value) pfree(DatumGetPointer(copy));
}

std::string_view AggregateInput::image(const Datum& value) const {
  if (!column_.by_value) return pg::content_of(column_, value);
  return bytes_of(value).substr(0, column_.length);
}

void AggregateInput::append(std::string& out, pg::Value value) const {
  const Datum datum = value.value_or(0);
  const bool is_null = !value;
  std::string packed;
  pg::pack({&column_, 1}, {&datum, &is_null}, packed);
  append_sized(out, packed);
}

pg::Value AggregateInput::take(ByteReader& reader) const {
  const std::string_view packed = reader.take_sized();
  auto* aligned = static_cast<char*>(allocate(CurrentMemoryContext, packed.size()));
  packed.copy(aligned, packed.size());
  Datum datum = 0;
  bool is_null = true;
  pg::unpack({&column_, 1}, aligned, &datum, &is_null);
  return is_null ? pg::Value() : datum;
}

}  // namespace er::toolbox
