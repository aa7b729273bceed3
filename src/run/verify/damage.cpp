#include "run/verify/damage.h"

#include "catalog/schema.h"
#include "match/fuzzy/stored_model.h"
#include "pg/key_text.h"
#include "stage/fingerprint_cache.h"

namespace er::run {
namespace {

using catalog::TableFormat;
using catalog::tables;

void for_each_table(const catalog::Entity& entity,
                    FunctionRef<void(const TableFormat&, const std::string& dataset)> visit) {
  std::vector<std::string> datasets;  // not from the configuration, which may be what is damaged
  entity.execute("SELECT unnest(er_internal.all_datasets())", {}, {TEXTOID},
                 [&](pg::RowView row) { datasets.emplace_back(row.text(0)); });
  for (const std::string& dataset : datasets) {
    for (const TableFormat* format : tables.all) {
      if (dataset.empty() || format->traits.per_dataset) visit(*format, dataset);
    }
  }
}

std::vector<catalog::MissingIndex> lost_indexes(const catalog::Entity& entity, const TableFormat& format,
                                                const std::string& dataset) {
  return catalog::missing_indexes(entity.name(), format, dataset,
                                  !entity.open_unchecked(format.name(dataset))->empty());
}

using BadRowVisitor = FunctionRef<void(const pg::Table&, const pg::StoredRow&, size_t column)>;

void for_each_bad_row(const catalog::Entity& entity, const TableFormat& format, const std::string& name,
                      const pg::Fields& more, BadRowVisitor visit) {
  pg::Fields fields = format.fields();
  fields.insert(fields.end(), more.begin(), more.end());
  const pg::RowCheck check = format.check_for(fields);
  const auto table = entity.open_unchecked(name, fields);
  table->scan([&](const pg::StoredRow& row) {
    if (const std::optional<size_t> column = check(row)) return visit(*table, row, *column);
    if (&format == &tables.models && row[tables.models.content] && !match::StoredModel::is_intact(row))
      visit(*table, row, tables.models.content);
  });
}

// Makes the lost indexes, and takes out the damaged rows that a rebuild makes again. Returns whether there were such
// rows.
bool mend_damage(const catalog::Entity& entity) {
  bool has_removed = false;
  for_each_table(entity, [&](const TableFormat& format, const std::string& dataset) {
    const std::string name = format.name(dataset);
    if (format.is_rebuilt()) {
      for_each_bad_row(entity, format, name, {},
                       [&](const pg::Table& table, const pg::StoredRow& row, size_t /*column*/) {
                         entity.execute(concat("DELETE FROM ", table.name(), " WHERE ctid = $1"),
                                        {{TIDOID, PointerGetDatum(&row.place)}});
                         has_removed = true;
                       });
    }
    for (const catalog::MissingIndex& index : lost_indexes(entity, format, dataset)) pg::execute(index.statement);
  });
  return has_removed;
}

}  // namespace

void find_damage(const catalog::Entity& entity, DamageVisitor visit) {
  for_each_table(entity, [&](const TableFormat& format, const std::string& dataset) {
    for (const catalog::MissingIndex& index : lost_indexes(entity, format, dataset))
      visit("a lost index", index.table, index.columns);
    const auto check = [&](const std::string& name, const pg::Fields& more) {
      for_each_bad_row(
          entity, format, name, more, [&](const pg::Table& table, const pg::StoredRow& row, size_t column) {
            const std::vector<size_t> key =
                format.indexes.empty() ? std::vector<size_t>{0} : format.indexes.front().columns;
            visit(concat(row[column] ? "a value that makes no sense in " : "NULL in ", table.columns()[column].name),
                  name, std::string(pg::KeyText(table.columns(), key)(row).value_or("")));
          });
    };
    if (!format.is_versioned()) return check(format.name(dataset), {});
    check(format.name(dataset), {{"batch_id", INT8OID}});
    check(format.history_name(dataset), {{"batch_id", INT8OID}, {"er_until", INT8OID}});
  });
}

bool has_void_fingerprints(const store::View& view, const catalog::Feed& feed) try {
  stage::FingerprintLog log(view, feed.source, feed.dataset->name);
  if (log.stamp().empty()) return false;
  stage::RowMarks has_entry;
  log.read(
      [&](std::span<const stage::Fingerprinted> entries) {
        for (const stage::Fingerprinted& entry : entries) has_entry.add(entry.row);
      },
      [&](store::RecordNo record) { has_entry.add(record); });
  bool is_void = false;
  store::Records records(view, *feed.dataset);
  records.for_each_of(feed.source, [&](const pg::StoredRow& record) {
    is_void = is_void || (!records.layout().is_deleted(record) && !has_entry.has(records.layout().number_of(record)));
  });
  return is_void;
} catch (const Error& error) {
  if (error.sqlstate != std::string_view(sqlstate::data_corrupted)) throw;
  return true;
}

Mending::Mending(catalog::Entity& entity) {
  entity.execute("SELECT unnest(er_internal.mend($1))", {mend_damage(entity)}, {INT8OID},
                 [&](pg::RowView row) { lost_members_.push_back(row.integer(0)); });
  const store::View view(entity);
  for (const catalog::Feed& feed : view.config.feeds) {
    if (has_void_fingerprints(view, feed))
      entity.execute("DELETE FROM er_fingerprints WHERE (source_name, dataset) = ($1, $2)",
                     {feed.source, feed.dataset->name});
  }
}

void Mending::finish(const Batch& batch) const {
  if (!lost_members_.empty()) batch.entity.execute("CALL er_internal.backdate_xref($1, $2)", {lost_members_, batch.id});
}

std::vector<GlobalId> stray_ids(const catalog::Entity& entity) {
  std::vector<GlobalId> ids;
  entity.execute("SELECT er_internal.stray_ids()", {}, {INT8OID},
                 [&](pg::RowView row) { ids.push_back(row.integer(0)); });
  return ids;
}

}  // namespace er::run
