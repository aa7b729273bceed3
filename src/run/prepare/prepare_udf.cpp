#include <deque>

#include "base/interrupt.h"
#include "base/text.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/snapshot.h"
#include "run/batch_shell.h"
#include "run/prepare/prepared_table.h"
#include "stage/feed_set.h"

extern "C" {
#include <utils/fmgrprotos.h>
}

namespace er::run {
namespace {

enum Argument : size_t { entity_name, source, into_schema, prefix, suffix, validate, parent_columns };

// A dataset's table has the source's name and key, a child row's parent_key, the attributes, and the parent's columns.
constexpr size_t parent_key_column = 2;
size_t first_attribute(const catalog::Dataset& dataset) { return dataset.is_child() ? 3 : 2; }

pg::Columns reject_columns() {
  pg::Columns columns;
  for (const std::string_view name : {"source_name", "source_key", "dataset", "rule", "message", "source_row",
                                      "root_source", "root_key", "root_dataset", "root_rule"}) {
    columns.push_back(name == "source_row" ? pg::Column::of("source_row", JSONBOID)
                                           : pg::Column::of_key(std::string(name)));
  }
  return columns;
}

class Preparation {
 public:
  explicit Preparation(const pg::Arguments& arguments) : arguments_(arguments), workspace_(pg::make_workspace()) {}

  void gather(const store::View& view);
  std::string write();

 private:
  void add_table(const std::string& name, pg::Columns columns);
  pg::Columns columns_for(const catalog::Dataset& dataset, const catalog::Dataset& parent) const;
  void add_row(PreparedTable& table, const catalog::Dataset& dataset, pg::RowView record);
  void add_reject(const catalog::Dataset& dataset, const stage::Arrival& row, const stage::Converter& converter);
  void attach_parents(const store::View& view, PreparedTable& children);

  const pg::Arguments& arguments_;
  Workspace workspace_;
  std::vector<size_t> parent_attributes_;
  std::deque<PreparedTable> tables_;  // one for each dataset, then the rejects
  pg::Row row_;
  int64_t warning_count_ = 0;
  std::string first_warning_;
};

void Preparation::add_table(const std::string& name, pg::Columns columns) {
  const std::string table = concat(arguments_.text(prefix), name, arguments_.text(suffix));
  if (std::ranges::count(tables_, table, &PreparedTable::name) > 0) {
    throw Error(sqlstate::duplicate_table, concat("er.prepare would write two tables named ", quoted_name(table)),
                "It cannot prepare an entity that has a dataset named as itself, or \"rejects\".");
  }
  if (row_.size() < columns.size()) row_ = pg::Row(columns.size());
  tables_.emplace_back(table, std::move(columns), workspace_);
}

pg::Columns Preparation::columns_for(const catalog::Dataset& dataset, const catalog::Dataset& parent) const {
  pg::Columns columns{pg::Column::of_key("source_name"), pg::Column::of_key("source_key")};
  if (dataset.is_child())
    columns.push_back(
        pg::Column::of_key(pg::find_column(dataset.attributes, "parent_key") ? "er_parent" : "parent_key"));
  columns.insert(columns.end(), dataset.attributes.begin(), dataset.attributes.end());
  for (const size_t attribute : dataset.is_child() ? parent_attributes_ : std::vector<size_t>()) {
    pg::Column column = parent.attributes[attribute];
    while (pg::find_column(columns, column.name)) column.name.insert(0, "parent_");
    columns.push_back(column);
  }
  return columns;
}

void Preparation::add_row(PreparedTable& table, const catalog::Dataset& dataset, pg::RowView record) {
  const store::RecordLayout layout(dataset);
  row_.fill({record[layout.source], record[layout.key]});
  if (dataset.is_child()) row_.set(parent_key_column, record[layout.parent]);
  for (size_t i = 0; i < layout.attribute_count; ++i) row_.set(first_attribute(dataset) + i, record[i]);
  table.add(record.text(dataset.is_child() ? layout.parent : layout.key), row_);
}

void Preparation::add_reject(const catalog::Dataset& dataset, const stage::Arrival& row,
                             const stage::Converter& converter) {
  const std::string source_name(store::RecordLayout(dataset).source_of(row.values));
  const Datum texts = converter.as_given(row);
  const Datum source_row = pg::call([&] { return DirectFunctionCall1(jsonb_object, texts); });
  for (const store::Finding& finding : row.findings) {
    if (!finding.rejects) continue;
    const store::RootCause root =
        finding.root.value_or(store::RootCause{source_name, dataset.name, std::string(row.key), finding.rule});
    size_t column = 0;
    const auto add_texts = [&](std::initializer_list<std::string_view> texts) {
      for (const std::string_view text : texts) row_.set(column++, pg::text_unless_empty(text));
    };
    add_texts({source_name, row.key, dataset.name, finding.rule, finding.message});
    row_.set(column++, source_row);
    add_texts({root.source, root.key, root.dataset, root.rule});
    tables_.back().add({}, row_);
  }
}

// Fills in the parent's columns, from its prepared row or else from its record.
void Preparation::attach_parents(const store::View& view, PreparedTable& children) {
  const catalog::Dataset& own_dataset = view.config.main_dataset();
  store::Records records(view, own_dataset);
  pg::Row prepared(tables_.front().columns().size());
  Sorter::Reader parents = tables_.front().read();
  bool has_parents = parents.next();
  const std::unique_ptr<Sorter> rows = children.take_rows();
  for (Sorter::Reader child = rows->read(); child.next();) {
    check_interrupts();
    pg::unpack(children.columns(), child.payload().data(), row_);
    while (has_parents && parents.key() < child.key()) has_parents = parents.next();
    std::optional<pg::RowView> parent;
    if (has_parents && parents.key() == child.key()) {
      pg::unpack(tables_.front().columns(), parents.payload().data(), prepared);
      parent = prepared.view().from(first_attribute(own_dataset));
    } else if (const pg::StoredRow* record =
                   records.first(catalog::tables.records.by_key, {row_[0], row_[parent_key_column]})) {
      if (records.layout().is_active(*record)) parent = *record;
    }
    size_t column = children.columns().size() - parent_attributes_.size();
    for (const size_t attribute : parent_attributes_) row_.set(column++, parent ? (*parent)[attribute] : pg::Value());
    children.add(child.key(), row_);
  }
}

void Preparation::gather(const store::View& view) {
  const catalog::Configuration& config = view.config;
  const catalog::Source& wanted = config.source(arguments_.text(source));
  for (const std::string& name :
       pg::parse_names(arguments_.optional_text(parent_columns).value_or(""), "parent_columns")) {
    parent_attributes_.push_back(
        pg::require_column(config.main_dataset().attributes, name, concat("entity ", quoted_name(config.entity))));
  }
  const std::vector<catalog::Dataset>& datasets = config.datasets;
  for (const catalog::Dataset& dataset : datasets)
    add_table(dataset.is_child() ? dataset.name : config.entity, columns_for(dataset, config.main_dataset()));
  add_table("rejects", reject_columns());

  const stage::LockedSources sources(view, [&](const catalog::Feed& feed) { return feed.source == wanted.name; });
  const auto snapshot = pg::ReadSnapshot::fresh();
  const store::Applied applied(view);
  stage::FeedSet feeds(view, applied, quality::Rules::configured(config), sources, stage::FeedSet::Purpose::prepare,
                       arguments_.flag(validate));
  if (feeds.needs_consolidation())
    feeds.consolidate(feeds.references().peek_changes(applied, quality::Target::Change::loss));
  for (const catalog::Feed& feed : config.feeds) {
    if (feed.source != wanted.name) continue;
    feeds.show(feed, [&](const stage::Arrival& row) {
      if (row.is_rejected()) return add_reject(*feed.dataset, row, feeds.rows_of(feed).converter());
      if (!row.findings.empty() && warning_count_++ == 0)
        first_warning_ = concat("key ", quoted_name(row.key), ": ", row.findings.front().message);
      if (!row.is_delete) add_row(tables_[feed.dataset - datasets.data()], *feed.dataset, row.values);
    });
  }
  for (size_t child = 1; child < datasets.size() && !parent_attributes_.empty(); ++child)
    attach_parents(view, tables_[child]);
}

std::string Preparation::write() {
  const std::string schema = arguments_.text(into_schema);
  if (schema != "pg_temp" && !OidIsValid(pg::call([&] { return get_namespace_oid(schema.c_str(), true); }))) {
    pg::explained(concat("creating schema ", quoted_name(schema)),
                  "Name a schema in which you may create tables, such as pg_temp.",
                  [&] { pg::execute(concat("CREATE SCHEMA ", pg::identifier(schema))); });
  }
  std::vector<std::string> counts;
  for (PreparedTable& table : tables_) {
    table.write(schema);
    counts.push_back(concat(table.name(), " ", table.size()));
  }
  return concat("rows prepared in ", schema, ": ", join(counts),
                warning_count_ == 0
                    ? ""
                    : concat("; with a warning or a bad value: ", warning_count_, ", such as ", first_warning_));
}

}  // namespace

ER_PROCEDURE(er_prepare) {
  const pg::Arguments arguments(fcinfo);
  Preparation preparation(arguments);
  const auto snapshot = pg::ReadSnapshot::fresh();
  read_entity(arguments.text(entity_name), catalog::Access::runner,
              [&](const store::View& view) { preparation.gather(view); });
  pg::notice(preparation.write());
}

}  // namespace er::run
