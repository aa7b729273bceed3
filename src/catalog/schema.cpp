#include "catalog/schema.h"

#include "base/text.h"
#include "pg/lookup.h"
#include "pg/names.h"
#include "pg/query.h"

namespace er::catalog {
namespace {

Oid find_table(const std::string& schema, const std::string& name) {
  return pg::call([&] { return get_relname_relid(name.c_str(), get_namespace_oid(schema.c_str(), false)); });
}

// Users' foreign keys need the one of golden from the start.
bool has_primary_key(const TableFormat& format, const std::string& dataset) {
  return !format.indexes.empty() && format.indexes_of(dataset).front().is_unique &&
         (!format.is_versioned() || &format == &tables.golden);
}

void create_table(const std::string& schema, const TableFormat& format, const std::string& dataset,
                  const std::string& attribute_definitions) {
  const std::string table = pg::qualified(schema, format.name(dataset));
  // With a little room in each page, a night's updates touch no index.
  const char* options = format.is_versioned()         ? " WITH (fillfactor = 95)"
                        : format.traits.has_wide_rows ? " WITH (toast_tuple_target = 8160)"
                                                      : "";
  pg::execute(concat("CREATE TABLE ", table, " (", format.column_definitions(attribute_definitions), ")", options));
  // A publication of the whole schema or database must not stop a batch.
  if (!has_primary_key(format, dataset)) pg::execute(concat("ALTER TABLE ", table, " REPLICA IDENTITY FULL"));
  if (format.traits.comment != nullptr && dataset.empty())
    pg::execute(concat("COMMENT ON TABLE ", table, " IS ", pg::literal(format.traits.comment)));
  if (format.traits.sequence != nullptr)
    pg::execute(concat("CREATE SEQUENCE ", pg::qualified(schema, format.traits.sequence)));
  if (format.is_versioned()) {
    const std::string history = pg::qualified(schema, format.history_name(dataset));
    pg::execute(concat("CREATE TABLE ", history, " (LIKE ", table, ", er_until bigint)"));
    pg::execute(concat("ALTER TABLE ", history, " REPLICA IDENTITY FULL"));
    pg::execute(concat("INSERT INTO ", pg::qualified(schema, tables.states.name()), " VALUES ($1, 0, 0)"),
                {format.name(dataset)});
  }
}

}  // namespace

const Format tables;

void create_tables(const std::string& schema, const std::optional<std::string>& dataset,
                   const std::string& attribute_definitions) {
  const std::string name = dataset.value_or("");
  for (const TableFormat* format : tables.all) {
    if (format->traits.per_dataset != dataset.has_value()) continue;
    if (!OidIsValid(find_table(schema, format->name(name)))) create_table(schema, *format, name, attribute_definitions);
    for (const MissingIndex& index : missing_indexes(schema, *format, name, false)) pg::execute(index.statement);
  }
}

std::vector<MissingIndex> missing_indexes(const std::string& schema, const TableFormat& format,
                                          const std::string& dataset, bool is_filled) {
  std::vector<MissingIndex> missing;
  const auto need = [&](const std::string& name, const std::vector<std::string>& columns, const char* kind) {
    const pg::Table table(pg::find_relation(pg::qualified(schema, name), pg::cure_for_damage));
    std::vector<size_t> positions;
    positions.reserve(columns.size());
    for (const std::string& column : columns)
      positions.push_back(pg::require_column(table.columns(), column, table.name()));
    if (pg::Lookup::is_possible(table, positions)) return;
    const std::string list = concat(" (", pg::identifiers(columns), ")");
    missing.push_back({name, join(columns),
                       kind == nullptr ? concat("ALTER TABLE ", table.name(), " ADD PRIMARY KEY", list)
                                       : concat("CREATE ", kind, " ON ", table.name(), list)});
  };
  const std::vector<TableFormat::Index> indexes = format.indexes_of(dataset);
  for (const TableFormat::Index& index : indexes) {
    const bool is_primary = &index == indexes.data() && has_primary_key(format, dataset);
    if (format.is_versioned() && !is_filled && !is_primary) continue;
    std::vector<std::string> columns;
    for (const size_t column : index.columns) columns.push_back(format.columns[column].name);
    need(format.name(dataset), columns, is_primary ? nullptr : index.is_unique ? "UNIQUE INDEX" : "INDEX");
  }
  if (format.is_versioned()) need(format.history_name(dataset), {"er_until"}, "INDEX");
  if (format.traits.has_history_by_number)
    need(format.history_name(dataset), {format.columns[format.numbered_column.value_or(0)].name, "er_until"}, "INDEX");
  return missing;
}

}  // namespace er::catalog
