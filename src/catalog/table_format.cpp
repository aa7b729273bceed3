#include "catalog/table_format.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/links.h"
#include "base/text.h"
#include "pg/names.h"

extern "C" {
#include <utils/array.h>
}

namespace er::catalog {
namespace {

// Sums of such numbers cannot overflow.
bool is_number(Datum value) { return DatumGetInt64(value) >= 0 && DatumGetInt64(value) < int64_t{1} << 60; }
bool is_id(Datum value) { return is_number(value) && DatumGetInt64(value) != no_id; }
bool is_tiny(Datum value) { return DatumGetInt16(value) >= 0; }
bool is_count(Datum value) { return DatumGetInt32(value) >= 0; }
bool is_record(Datum value) { return DatumGetInt32(value) > 0 && DatumGetInt32(value) <= most_records; }
bool is_score(Datum value) { return !std::isnan(DatumGetFloat8(value)); }
bool is_amount(Datum value) { return DatumGetFloat8(value) >= 0 && std::isfinite(DatumGetFloat8(value)); }
bool is_share(Datum value) { return DatumGetFloat8(value) >= 0 && DatumGetFloat8(value) <= 1; }
bool is_state(Datum value) { return std::string_view("adw").find(DatumGetChar(value)) != std::string_view::npos; }

bool is_hash(Datum value) { return pg::view_of(value).size() == sizeof(Hash128); }

bool is_chunk(Datum value) {
  const std::string_view chunk = pg::view_of(value);
  return chunk.size() >= sizeof(uint64_t) && load<uint64_t>(chunk) == hash64(bytes_in_chunk(chunk));
}

// An array of one dimension, without NULLs or negative numbers.
template <typename Item>
bool is_list(Datum value) {
  ArrayType* array = DatumGetArrayTypeP(value);
  bool is_sound = ARR_NDIM(array) <= 1 && !ARR_HASNULL(array);
  if constexpr (std::is_integral_v<Item>) {
    const std::span items(reinterpret_cast<const Item*>(ARR_DATA_PTR(array)),
                          ARR_NDIM(array) == 1 ? *ARR_DIMS(array) : 0);
    is_sound = is_sound && std::ranges::none_of(items, [](Item item) { return item < 0; });
  }
  if (PointerGetDatum(array) != value) pfree(array);
  return is_sound;
}

struct TypeFacts {
  Oid oid;
  bool (*accepts)(Datum) = nullptr;
};

TypeFacts facts_of(Type type) {
  static const std::map<Type, TypeFacts> facts{{Type::text, {TEXTOID}},
                                               {Type::c_text, {TEXTOID}},
                                               {Type::texts, {TEXTARRAYOID, is_list<text>}},
                                               {Type::flag, {BOOLOID}},
                                               {Type::tiny, {INT2OID, is_tiny}},
                                               {Type::integer, {INT4OID}},
                                               {Type::count, {INT4OID, is_count}},
                                               {Type::number, {INT8OID, is_number}},
                                               {Type::bigint, {INT8OID}},
                                               {Type::record, {INT4OID, is_record}},
                                               {Type::id, {INT8OID, is_id}},
                                               {Type::tinies, {INT2ARRAYOID, is_list<int16_t>}},
                                               {Type::counts, {INT4ARRAYOID, is_list<int32_t>}},
                                               {Type::numbers, {INT8ARRAYOID, is_list<int64_t>}},
                                               {Type::real, {FLOAT8OID}},
                                               {Type::score, {FLOAT8OID, is_score}},
                                               {Type::amount, {FLOAT8OID, is_amount}},
                                               {Type::share, {FLOAT8OID, is_share}},
                                               {Type::numeric, {NUMERICOID}},
                                               {Type::time, {TIMESTAMPTZOID}},
                                               {Type::interval, {INTERVALOID}},
                                               {Type::json, {JSONBOID}},
                                               {Type::state, {CHAROID, is_state}},
                                               {Type::bytes, {BYTEAOID}},
                                               {Type::hash, {BYTEAOID, is_hash}},
                                               {Type::chunk, {BYTEAOID, is_chunk}}};
  return facts.at(type);
}

struct ColumnCheck {
  bool accepts(pg::Value value, bool is_whole) const {
    if (!value) return !is_required || !is_whole;
    if (choices != nullptr) return std::ranges::find(*choices, pg::view_of(*value)) != choices->end();
    return test == nullptr || test(*value);
  }

  size_t position;
  bool is_required;
  bool (*test)(Datum);
  const std::vector<std::string>* choices = nullptr;
};

}  // namespace

TableFormat::TableFormat(std::vector<const TableFormat*>& all, std::string stem, Role role, Erasure erasure,
                         Traits traits)
    : stem(std::move(stem)), role(role), erasure(erasure), traits(traits) {
  all.push_back(this);
}

size_t TableFormat::add(Column column) {
  columns.push_back(std::move(column));
  return columns.size() - 1;
}

size_t TableFormat::add(Index index) {
  indexes.push_back(std::move(index));
  return indexes.size() - 1;
}

size_t TableFormat::one_of(std::string name, std::vector<std::string> choices, bool is_required) {
  return add({std::move(name), Type::text, is_required, std::move(choices)});
}

size_t TableFormat::child_index(std::vector<size_t> columns) {
  return add({.columns = std::move(columns), .is_for_children = true});
}

std::string TableFormat::name(std::string_view dataset) const {
  return traits.per_dataset && !dataset.empty() ? concat(stem, "_", dataset) : stem;
}

std::string TableFormat::history_name(std::string_view dataset) const {
  return concat("er_past_", name(dataset).substr(stem.starts_with("er_") ? 3 : 0));
}

std::vector<TableFormat::Index> TableFormat::indexes_of(std::string_view dataset) const {
  std::vector<Index> own = indexes;
  if (dataset.empty()) std::erase_if(own, [](const Index& index) { return index.is_for_children; });
  if (!dataset.empty() && erasure == Erasure::by_membership) own.front().is_unique = false;
  return own;
}

pg::Fields TableFormat::fields() const {
  pg::Fields fields;
  for (const Column& column : columns) fields.push_back({column.name, facts_of(column.type).oid});
  return fields;
}

pg::RowCheck TableFormat::check_for(const pg::Fields& row) const {
  std::vector<ColumnCheck> checks;
  std::optional<size_t> batch;
  bool is_history = false;
  for (size_t i = 0; i < row.size(); ++i) {
    const auto column = std::ranges::find(columns, row[i].name, &Column::name);
    if (column != columns.end() && facts_of(column->type).oid == row[i].type) {
      checks.push_back({i, column->is_required, facts_of(column->type).accepts,
                        column->choices.empty() ? nullptr : &column->choices});
    } else if (is_versioned() && (row[i].name == "batch_id" || row[i].name == "er_until")) {
      checks.push_back({i, true, is_number});
      if (row[i].name == "batch_id") batch = i;
      is_history = is_history || row[i].name == "er_until";
    }
  }
  std::erase_if(checks, [](const ColumnCheck& check) {
    return !check.is_required && check.test == nullptr && check.choices == nullptr;
  });
  return [checks, batch, is_history](pg::RowView values) -> std::optional<size_t> {
    // A row of history that has no batch only notes a key.
    const bool is_whole = !is_history || (batch && values[*batch]);
    for (const ColumnCheck& check : checks) {
      if (!check.accepts(values[check.position], is_whole)) return check.position;
    }
    return std::nullopt;
  };
}

std::string TableFormat::column_definitions(const std::string& attribute_definitions) const {
  std::vector<std::string> definitions;
  for (const Column& column : columns) {
    definitions.push_back(concat(pg::identifier(column.name), " ", pg::type_name(facts_of(column.type).oid),
                                 column.type == Type::c_text ? " COLLATE \"C\"" : ""));
  }
  if (attributes_before)
    definitions.insert(definitions.begin() + static_cast<ptrdiff_t>(*attributes_before), attribute_definitions);
  if (is_versioned()) definitions.emplace_back("batch_id bigint");
  return join(definitions);
}

Datum make_chunk(std::string_view bytes) { return pg::make_text(concat(bytes_of(hash64(bytes)), bytes)); }

Error damage(const std::string& problem) { return {sqlstate::data_corrupted, problem, pg::cure_for_damage}; }

}  // namespace er::catalog
