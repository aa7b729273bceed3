#include "store/entity.h"

#include "base/text.h"
#include "pg/lookup.h"
#include "pg/module.h"
#include "pg/names.h"
#include "pg/settings.h"
#include "store/records.h"

extern "C" {
#include <catalog/namespace.h>
#include <catalog/pg_class.h>
#include <commands/sequence.h>
#include <utils/fmgrprotos.h>
#include <utils/syscache.h>
}

namespace er::store {
namespace {

constexpr const char* marker_table = "er_entity";

Oid find_schema(const std::string& name) {
  return name.size() < NAMEDATALEN ? pg::call([&] { return get_namespace_oid(name.c_str(), true); }) : InvalidOid;
}

Oid find_table(Oid schema, const char* name) {
  return pg::call([&] { return get_relname_relid(name, schema); });
}

Oid owner_of(Oid relation) {
  return pg::call([&] {
    HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
    if (!HeapTupleIsValid(tuple)) return InvalidOid;
    const Oid owner = reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple))->relowner;
    ReleaseSysCache(tuple);
    return owner;
  });
}

[[noreturn]] void fail_for_unknown(const std::string& name) {
  std::vector<std::string> known;
  pg::execute("SELECT entity FROM er.entities", {}, {TEXTOID},
              [&](pg::RowView row) { known.emplace_back(row.text(0)); });
  throw Error(sqlstate::undefined_object, concat("entity ", quoted_name(name), " does not exist"),
              known.empty() ? "Make it with er.create_entity." : suggest(name, known, "entities"));
}

}  // namespace

std::pair<const catalog::TableFormat*, std::string> format_of(const std::string& table) {
  for (const catalog::TableFormat* format : catalog::tables.all) {
    if (format->stem == table) return {format, {}};
  }
  for (const catalog::TableFormat* format : catalog::tables.all) {
    for (const std::string& stem : {format->stem, format->history_name()}) {
      if (table == stem) return {format, {}};
      if (format->traits.per_dataset && table.starts_with(stem + "_")) return {format, table.substr(stem.size() + 1)};
    }
  }
  throw catalog::damage(concat("er_tables lists ", quoted_name(table), ", which is no table of an entity"));
}

bool Entity::exists(const std::string& name) { return OidIsValid(find_table(find_schema(name), marker_table)); }

Entity::Entity(std::string name)
    : name_(std::move(name)),
      schema_(find_schema(name_)),
      marker_(find_table(schema_, marker_table)),
      owner_(owner_of(marker_)) {
  pg::require_updated_extension();
  if (!OidIsValid(owner_)) fail_for_unknown(name_);
}

Oid Entity::table_oid(const std::string& table) const {
  const Oid oid = find_table(schema_, table.c_str());
  // Tables are read directly, so one that another role put here must not pass for the entity's.
  if (owner_of(oid) == owner_) return oid;
  throw Error(sqlstate::object_not_in_prerequisite_state,
              concat(pg::qualified(name_, table), " is missing, or has another owner than the rest of the entity"),
              "Restore it, or give all of the entity's tables one owner.");
}

std::unique_ptr<pg::Table> Entity::open(const std::string& table, const pg::Fields& fields) const {
  const catalog::TableFormat& format = *format_of(table).first;
  const pg::Fields& read = fields.empty() && !format.attributes_before ? format.fields() : fields;
  return std::make_unique<pg::Table>(table_oid(table), read, snapshot_, format.check_for(read));
}

const ConfigRows& Entity::config(const std::string& table) const {
  auto found = config_.find(table);
  if (found == config_.end()) found = config_.emplace(table, ConfigRow::read_all(*open(table))).first;
  return found->second;
}

ConfigRows Entity::config(const std::string& table, std::string_view column, std::string_view value) const {
  ConfigRows rows = config(table);
  std::erase_if(rows, [&](const ConfigRow& row) { return row.text(column) != value; });
  return rows;
}

int64_t Entity::stored_format() const {
  const ConfigRows& rows = config(marker_table);
  if (rows.size() == 1) return rows.front().integer("format_version");
  throw Error(sqlstate::object_not_in_prerequisite_state,
              concat(pg::qualified(name_, marker_table), " does not hold one row"),
              "If a restore is under way, wait for it to finish.");
}

const ConfigRow& Entity::settings() const {
  const int64_t stored = stored_format();
  if (stored == catalog::format_version) return config(marker_table).front();
  throw Error(sqlstate::feature_not_supported,
              concat("entity ", quoted_name(name_), " is stored in format ", stored, ", not ", catalog::format_version),
              stored < catalog::format_version
                  ? "An earlier release wrote it. Call er.migrate, or run it."
                  : "A later release wrote it. Install that release, and run ALTER EXTENSION er_extension UPDATE.");
}

void Entity::forget_config() {
  config_.clear();
  datasets_.clear();
}

const std::vector<Dataset>& Entity::datasets() const {
  if (!datasets_.empty()) return datasets_;
  std::vector<Dataset> datasets(1);
  for (const ConfigRow& row : config("er_datasets")) {
    datasets.push_back({.name = row.text("dataset"), .attributes = {}, .end_date_column = row.text("end_date_column")});
  }
  std::ranges::sort(datasets, {}, &Dataset::name);
  for (Dataset& dataset : datasets) {
    dataset.attributes = open(dataset.table("er_records"))->columns();
    std::erase_if(dataset.attributes, [](const pg::Column& column) { return Records::is_own_column(column.name); });
  }
  return datasets_ = std::move(datasets);
}

const Dataset& Entity::dataset(std::string_view name) const {
  std::vector<std::string> known;
  for (const Dataset& dataset : datasets()) {
    if (dataset.name == name) return dataset;
    if (dataset.is_child()) known.push_back(dataset.name);
  }
  throw Error(sqlstate::undefined_object, concat("entity ", quoted_name(name_), " has no dataset ", quoted_name(name)),
              suggest(name, known, "datasets"));
}

std::string Entity::users_search_path() const {
  const std::string schemas = settings().text("search_path");
  return concat("pg_catalog, ", schemas, schemas.empty() ? "" : ", ", "pg_temp");
}

std::string Entity::own_search_path() const { return concat(pg::identifier(name_), ", pg_temp"); }

uint64_t Entity::execute(const std::string& sql, const pg::Parameters& parameters) const {
  pg::LocalSettings settings;
  settings.set("search_path", own_search_path());
  return pg::execute(sql, parameters);
}

uint64_t Entity::execute(const std::string& sql, const pg::Parameters& parameters, const pg::ResultTypes& types,
                         FunctionRef<void(pg::RowView)> visit) const {
  pg::LocalSettings settings;
  settings.set("search_path", own_search_path());
  return pg::execute(sql, parameters, types, visit);
}

int64_t Entity::draw_numbers(const catalog::TableFormat& table, int64_t count) const {
  const Oid sequence = table_oid(table.traits.sequence);
  const auto draw = [&] { return pg::call([&] { return nextval_internal(sequence, false); }); };
  const auto is_reached = [&](const std::string& name, int64_t number) {
    const auto rows = open(name, {table.fields().at(table.numbered_column.value_or(0))});
    const std::array by_number{size_t{0}};
    if (!pg::Lookup::is_possible(*rows, by_number)) return !rows->empty();
    return pg::Lookup(*rows, by_number).first_from({Int64GetDatum(number)}) != nullptr;
  };
  int64_t first = draw();
  if (has_drawn_.insert(&table).second &&
      (is_reached(table.name(), first) ||
       (table.traits.has_history_by_number && is_reached(table.history_name(), first)))) {
    execute("CALL er_internal.advance_sequences()");
    first = draw();
  }
  // Only the holder of the entity's lock draws, so none is drawn in between.
  if (count > 1)
    pg::call([&] { DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum(first + count - 1)); });
  return first;
}

}  // namespace er::store
