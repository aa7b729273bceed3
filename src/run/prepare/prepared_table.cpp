#include "run/prepare/prepared_table.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "pg/names.h"
#include "pg/query.h"
#include "pg/table_writer.h"

extern "C" {
#include <catalog/pg_class.h>
#include <commands/comment.h>
#include <nodes/makefuncs.h>
#include <utils/ruleutils.h>
}

namespace er::run {
namespace {

constexpr const char* mark = "written by er.prepare";

Oid find_table(std::string schema, std::string name) {
  return pg::call([&] { return RangeVarGetRelid(makeRangeVar(schema.data(), name.data(), -1), NoLock, true); });
}

std::string definition_of(const pg::Columns& columns) {
  std::vector<std::string> definitions;
  for (const pg::Column& column : columns) {
    definitions.push_back(concat(pg::identifier(column.name), " ", pg::type_name(column.type, column.typmod)));
    if (!OidIsValid(column.collation)) continue;
    definitions.back() += concat(" COLLATE ", pg::call([&] { return generate_collation_name(column.collation); }));
  }
  return join(definitions);
}

}  // namespace

PreparedTable::PreparedTable(std::string name, pg::Columns columns, Workspace& workspace)
    : name_(std::move(name)),
      columns_(std::move(columns)),
      workspace_(workspace),
      rows_(std::make_unique<Sorter>(workspace)) {
  if (name_.size() < NAMEDATALEN) return;
  throw Error(sqlstate::invalid_parameter_value,
              concat("the table name ", quoted_name(name_), " is longer than ", NAMEDATALEN - 1, " bytes"),
              "Give a shorter prefix or suffix.");
}

void PreparedTable::add(std::string_view sort_key, pg::RowView row) {
  rows_->add(sort_key, pg::packed_in(packed_, columns_, row));
}

std::unique_ptr<Sorter> PreparedTable::take_rows() {
  return std::exchange(rows_, std::make_unique<Sorter>(workspace_));
}

// A table with the right columns is kept, and so are the views and grants that it has got.
Oid PreparedTable::make_empty(const std::string& schema) const {
  const std::string table = pg::qualified(schema, name_);
  const std::string definition = definition_of(columns_);
  const Oid existing = find_table(schema, name_);
  if (OidIsValid(existing)) {
    const char* comment = pg::call([&] { return GetComment(existing, RelationRelationId, 0); });
    if (comment == nullptr || std::string_view(comment) != mark) {
      throw Error(sqlstate::duplicate_table, concat(table, " exists, and er.prepare did not write it"),
                  "Choose another schema, prefix or suffix, or drop it.");
    }
  }
  if (OidIsValid(existing) && definition_of(pg::Table(existing).columns()) == definition) {
    pg::execute(concat("TRUNCATE ", table));
  } else {
    if (OidIsValid(existing)) pg::execute(concat("DROP TABLE ", table));
    pg::execute(concat("CREATE TABLE ", table, " (", definition, ")"));
  }
  pg::execute(concat("COMMENT ON TABLE ", table, " IS ", pg::literal(mark)));  // fails unless the caller owns it
  return find_table(schema, name_);
}

void PreparedTable::write(const std::string& schema) {
  const pg::Table table(make_empty(schema), pg::fields_of(columns_));
  const auto writer = pg::TableWriter::open(table);
  pg::Row row = table.new_row();
  for (Sorter::Reader reader = read(); reader.next();) {
    check_interrupts();
    pg::unpack(columns_, reader.payload().data(), row);
    writer->insert(row);
  }
  writer->flush();
}

}  // namespace er::run
