#include "toolbox/survivorship/aggregate.h"

#include "pg/arguments.h"

extern "C" {
#include <nodes/nodeFuncs.h>
}

namespace er::toolbox {
namespace {

pg::Column column_of(ArgumentType type) {
  pg::Column column = pg::Column::of({}, type.type);
  column.collation = type.collation;
  return column;
}

// The argument's own, since the call's is a blend of all arguments'. A window has only that.
Oid collation_of(FunctionCallInfo fcinfo, int position) {
  const Oid own = pg::call([&] {
    const Aggref* call = AggGetAggref(fcinfo);
    return call == nullptr
               ? InvalidOid
               : exprCollation(reinterpret_cast<Node*>(list_nth_node(TargetEntry, call->args, position - 1)->expr));
  });
  return own != InvalidOid ? own : PG_GET_COLLATION();
}

}  // namespace

Argument::Argument(ArgumentType type) : column_(column_of(type)), order_(column_) {}

Argument::Argument(FunctionCallInfo fcinfo, int position)
    : Argument(ArgumentType{pg::Arguments(fcinfo).type(position), collation_of(fcinfo, position)}) {}

Datum Argument::copy(Datum value, MemoryContext memory) const {
  const pg::AllocateIn scope(memory);
  return pg::copy_value(column_, value).value_or(0);
}

void Argument::free(Datum copy) const {
  if (!column_.by_value) pfree(DatumGetPointer(copy));
}

std::string_view Argument::image(const Datum& value) const {
  if (!column_.by_value) return pg::content_of(column_, value);
  const size_t unused = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof value - column_.length : 0;
  return bytes_of(value).substr(unused, column_.length);
}

void Argument::append(std::string& out, pg::Value value) const {
  const Datum datum = value.value_or(0);
  const bool is_null = !value;
  std::string packed;
  pg::pack({&column_, 1}, {&datum, &is_null}, packed);
  append_sized(out, packed);
}

pg::Value Argument::take(ByteReader& reader) const {
  const std::string_view packed = reader.take_sized();
  auto* aligned = static_cast<char*>(allocate(CurrentMemoryContext, packed.size()));
  packed.copy(aligned, packed.size());
  Datum datum = 0;
  bool is_null = true;
  pg::unpack({&column_, 1}, aligned, &datum, &is_null);
  return is_null ? pg::Value() : datum;
}

}  // namespace er::toolbox
