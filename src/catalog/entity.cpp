#include "catalog/entity.h"

#include "base/text.h"
#include "pg/module.h"
#include "pg/names.h"
#include "pg/settings.h"

extern "C" {
#include <catalog/pg_class.h>
}

namespace er::catalog {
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

std::unique_ptr<pg::Table> Entity::open(const TableFormat& format, const std::string& table,
                                        const pg::Fields& fields) const {
  return std::make_unique<pg::Table>(table_oid(table), fields, snapshot_, format.check_for(fields));
}

std::unique_ptr<pg::Table> Entity::open_unchecked(const std::string& table, const pg::Fields& fields) const {
  return std::make_unique<pg::Table>(table_oid(table), fields, snapshot_);
}

void Entity::read_marker(const pg::Fields& fields, pg::RowVisitor visit) const {
  size_t count = 0;
  open(tables.entity, marker_table, fields)->scan([&](const pg::StoredRow& row) {
    ++count;
    visit(row);
  });
  if (count == 1) return;
  throw Error(sqlstate::object_not_in_prerequisite_state,
              concat(pg::qualified(name_, marker_table), " does not hold one row"),
              "If a restore is under way, wait for it to finish.");
}

// Every format has this column.
int64_t Entity::stored_format() const {
  if (!stored_format_)
    read_marker({{"format_version", INT4OID}}, [&](const pg::StoredRow& row) { stored_format_ = row.integer(0); });
  return stored_format_.value_or(0);
}

const Entity::MarkerRow& Entity::marker_row() const {
  if (marker_row_) return *marker_row_;
  if (const int64_t stored = stored_format(); stored != format_version) {
    throw Error(sqlstate::feature_not_supported,
                concat("entity ", quoted_name(name_), " is stored in format ", stored, ", not ", format_version),
                stored < format_version
                    ? "An earlier release wrote it. Call er.migrate, or run it."
                    : "A later release wrote it. Install that release, and run ALTER EXTENSION er_extension UPDATE.");
  }
  MarkerRow found;
  read_marker(tables.entity.fields(), [&, &table = tables.entity](const pg::StoredRow& row) {
    found = {std::string(row.text(table.search_path)), std::string(row.text(table.salt)),
             std::string(row.text(table.ruleset)), row.integer(table.config_version), row.integer(table.pruned_before)};
  });
  return marker_row_.emplace(std::move(found));
}

const Configuration& Entity::config() const { return *(config_ ? config_ : config_ = configuration_of(*this)); }

void Entity::forget_config() {
  stored_format_.reset();
  marker_row_.reset();
  config_.reset();
}

std::string Entity::users_search_path() const {
  const std::string schemas = marker_row().search_path;
  return concat("pg_catalog, ", schemas, schemas.empty() ? "" : ", ", "pg_temp");
}

std::string Entity::own_search_path() const { return concat(pg::identifier(name_), ", pg_temp"); }

uint64_t Entity::execute(const std::string& sql, const pg::Parameters& parameters) const {
  const pg::LocalSettings setting("search_path", own_search_path());
  return pg::execute(sql, parameters);
}

uint64_t Entity::execute(const std::string& sql, const pg::Parameters& parameters, const pg::ResultTypes& types,
                         FunctionRef<void(pg::RowView)> visit) const {
  const pg::LocalSettings setting("search_path", own_search_path());
  return pg::execute(sql, parameters, types, visit);
}

}  // namespace er::catalog
