#include "toolbox/snapshots/column_pair.h"

#include "pg/names.h"
#include "pg/query.h"
#include "pg/value_order.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <parser/parse_coerce.h>
}

namespace er::toolbox {
namespace {

// The type in which = would compare them.
Oid common_type(const pg::Column& a, const pg::Column& b, const std::string& tables) {
  const Oid first = pg::base_type(a.type);
  const Oid second = pg::base_type(b.type);
  if (first == second) return first;
  if (a.is_text && b.is_text) return TEXTOID;
  Oid type = InvalidOid;
  pg::call([&] {
    List* values = lappend(lappend(NIL, makeNullConst(first, -1, InvalidOid)), makeNullConst(second, -1, InvalidOid));
    type = select_common_type(nullptr, values, nullptr, nullptr);
    if (OidIsValid(type) && !verify_common_type(type, values)) type = InvalidOid;
  });
  if (OidIsValid(type)) return type == FLOAT4OID ? FLOAT8OID : type;
  throw Error(sqlstate::datatype_mismatch,
              concat("column ", quoted_name(a.name), " is ", pg::type_name(a.type), " and ", pg::type_name(b.type),
                     " in ", tables, ", which cannot be compared"),
              "Give it one type in both, if need be through a view that casts it.");
}

std::string read_as(const pg::Column& column, Oid type) {
  if (pg::base_type(column.type) == type) return pg::identifier(column.name);
  // Named with no length at all: plain "character" or "bit" would cut values to one.
  return concat(pg::identifier(column.name), "::", pg::call([&] {
                  return format_type_extended(type, -1, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
                }));
}

}  // namespace

NamedRelation::NamedRelation(const std::string& given)
    : oid(pg::find_relation(given)), name(pg::relation_name(oid)), columns(pg::describe(concat("TABLE ", name))) {}

size_t NamedRelation::require(const std::string& column) const {
  return &pg::require_column_loosely(columns, column, name) - columns.data();
}

std::vector<std::optional<size_t>> NamedRelation::namesakes_in(const NamedRelation& other) const {
  std::vector<std::optional<size_t>> namesakes;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::optional<size_t> found = pg::find_column_loosely(other.columns, columns[i].name);
    namesakes.push_back(found && require(other.columns[*found].name) == i ? found : std::nullopt);
  }
  return namesakes;
}

ColumnPair::ColumnPair(const NamedRelation& first, size_t in_first, const NamedRelation& second, size_t in_second) {
  const pg::Column& a = first.columns[in_first];
  const pg::Column& b = second.columns[in_second];
  common = pg::Column::of(a.name, common_type(a, b, concat(first.name, " and ", second.name)));
  for (const Oid collation : {b.collation, a.collation}) {
    if (OidIsValid(collation) && collation != DEFAULT_COLLATION_OID) common.collation = collation;
  }
  needs_cast = pg::base_type(a.type) != pg::base_type(b.type);
  first_sql = read_as(a, common.type);
  second_sql = read_as(b, common.type);
}

std::vector<std::string> key_names(const std::string& list) {
  std::vector<std::string> names = pg::parse_names(list, "key");
  if (names.empty()) {
    throw Error(sqlstate::invalid_parameter_value, "key names no column", "Name the columns that identify a row.");
  }
  return names;
}

}  // namespace er::toolbox
