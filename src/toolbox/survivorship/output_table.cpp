#include "toolbox/survivorship/output_table.h"

#include "pg/names.h"
#include "pg/query.h"

extern "C" {
#include <utils/varlena.h>
}

namespace er::toolbox {
namespace {

Oid create_like(const std::string& name, const std::string& input) {
  Oid table = InvalidOid;
  pg::explained(concat("creating the output table ", name),
                "Name a table that is not there yet, as in SQL, in a schema where you may create one.", [&] {
                  const Datum given = pg::make_text(name);
                  const RangeVar* parsed = pg::call(
                      [&] { return makeRangeVarFromNameList(textToQualifiedNameList(DatumGetTextPP(given))); });
                  const Oid schema = pg::call([&] { return RangeVarGetCreationNamespace(parsed); });
                  const char* schema_name = pg::call([&] { return get_namespace_name_or_temp(schema); });
                  pg::execute(concat("CREATE TABLE ", pg::qualified(schema_name, parsed->relname), " AS TABLE ", input,
                                     " WITH NO DATA"));
                  table = pg::call([&] { return get_relname_relid(parsed->relname, schema); });
                });
  return table;
}

// A NULL that a domain forbids would make a table that cannot be restored from its dump.
void check_null(const pg::Column& column) {
  pg::explained(concat("no value survived for column ", quoted_name(column.name)),
                "Add a rule with at_least_one for it.",
                [&] { pg::call([&] { domain_check(0, true, column.type, nullptr, nullptr); }); });
}

}  // namespace

OutputTable::OutputTable(const std::string& name, const std::string& input, const pg::Columns& columns)
    : table_(create_like(name, input), pg::fields_of(columns)), writer_(pg::TableWriter::open(table_)) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (pg::call([&] { return get_typtype(columns[i].type); }) == TYPTYPE_DOMAIN) domains_.push_back(i);
  }
}

void OutputTable::insert(pg::RowView row) {
  std::erase_if(domains_, [&](size_t position) {
    if (row.nulls[position]) check_null(table_.columns()[position]);
    return row.nulls[position];
  });
  writer_->insert(row);
}

}  // namespace er::toolbox
