#include "survive/publish/golden_table.h"

#include <string>

#include "store/output.h"

namespace er::survive {

using catalog::tables;

GoldenTable::GoldenTable(const store::View& view, const catalog::Dataset& dataset, const Finishing& finishing,
                         store::Output& output)
    : dataset_(dataset),
      layout_(dataset),
      finishing_(finishing),
      output_(output),
      numbered_rules_(dataset.attributes.size()),
      golden_(view, tables.golden, dataset, output),
      lineage_(view, tables.lineage, dataset, output),
      warnings_(view, tables.warnings, dataset, output) {
  view.entity.open(tables.origins)->scan([&](const pg::StoredRow& row) {
    if (row.text(tables.origins.dataset) != dataset.name || !row[tables.origins.attribute]) return;
    if (const auto attribute = pg::find_column(dataset.attributes, row.text(tables.origins.attribute)))
      numbered_rules_[*attribute].emplace_back(row.text(tables.origins.rule), row.integer(tables.origins.origin_no));
  });
}

int16_t GoldenTable::origin_number(size_t attribute, std::string_view rule) {
  for (const auto& [known_rule, number] : numbered_rules_[attribute]) {
    if (known_rule == rule) return number;
  }
  const int16_t number = output_.number_origin(dataset_.name, dataset_.attributes[attribute].name, std::string(rule));
  return numbered_rules_[attribute].emplace_back(rule, number).second;
}

GoldenRow& GoldenTable::add_row(GlobalId id) {
  if (pool_.size() == rows_.size()) pool_.emplace_back().values = pg::Row(layout_.number);
  GoldenRow& row = *rows_.emplace_back(&pool_[rows_.size()]);
  row.id = id;
  row.values.clear();
  row.findings.clear();
  row.origins.assign(layout_.attribute_count, {});
  return row;
}

void GoldenTable::apply_rules() {
  std::vector<pg::Value> before;
  for (GoldenRow* row : rows_) {
    row->pinned.clear();
    for (size_t i = 0; i < layout_.attribute_count; ++i) {
      before.push_back(row->values[i]);
      if (row->origins[i].treatment == GoldenRow::Treatment::pinned) row->pinned.push_back(i);
    }
  }
  finishing_.rules->apply(std::vector<store::CheckedRow*>(rows_.begin(), rows_.end()));
  auto chosen = before.begin();
  for (GoldenRow* row : rows_) {
    for (size_t i = 0; i < layout_.attribute_count; ++i, ++chosen) {
      if (!pg::identical(dataset_.attributes[i], *chosen, row->values[i]))
        row->origins[i] = {row->origins[i].record, "golden cleanser", GoldenRow::Treatment::cleansed};
    }
  }
}

void GoldenTable::flush() {
  if (finishing_.rules) apply_rules();
  for (const GoldenRow* row : rows_) {
    write_golden(*row);
    write_lineage(*row);
    write_warnings(*row);
  }
  rows_.clear();
}

// The record that the attribute's value came from, with what stewards and cleansers have put in place of its values.
pg::RowView GoldenTable::record_behind(const GoldenRow& row, size_t attribute) {
  const GoldenRow::ValueOrigin& origin = row.origins[attribute];
  if (origin.record.values == nullptr && origin.treatment == GoldenRow::Treatment::chosen) return {};
  amended_.assign(origin.record.values == nullptr ? row.preferred : origin.record);
  for (size_t i = 0; i < layout_.attribute_count; ++i) {
    if (origin.treatment == GoldenRow::Treatment::pinned || row.origins[i].treatment != GoldenRow::Treatment::chosen)
      amended_.set(i, row.values[i]);
  }
  return amended_;
}

void GoldenTable::write_golden(const GoldenRow& row) {
  size_t column = 0;
  for (; column < layout_.attribute_count; ++column) golden_row_.set(column, row.values[column]);
  for (const store::DerivedColumn& derived : finishing_.derived) {
    const pg::RowView record = record_behind(row, derived.attribute);
    golden_row_.set(column++, record.values == nullptr ? pg::Value() : derived.value(record));
  }
  golden_row_.set(column, Int64GetDatum(row.id));
  golden_.add(row.id, golden_row_);
}

void GoldenTable::write_lineage(const GoldenRow& row) {
  record_numbers_.clear();
  origin_numbers_.clear();
  for (size_t i = 0; i < layout_.attribute_count; ++i) {
    if (!row.values[i]) continue;
    const GoldenRow::ValueOrigin& origin = row.origins[i];
    const bool is_supplied = origin.record.values != nullptr && origin.treatment != GoldenRow::Treatment::pinned;
    record_numbers_.push_back(is_supplied ? layout_.number_of(origin.record) : 0);
    origin_numbers_.push_back(origin_number(i, origin.rule));
  }
  lineage_row_.set(tables.lineage.global_id, Int64GetDatum(row.id));
  lineage_row_.set(tables.lineage.records, pg::make_array(record_numbers_));
  lineage_row_.set(tables.lineage.origins, pg::make_array(origin_numbers_));
  lineage_.add(row.id, lineage_row_);
}

void GoldenTable::write_warnings(const GoldenRow& row) {
  for (const store::Finding& finding : row.findings) {
    pg::Row warning = warnings_.new_row();
    warning.set(tables.warnings.global_id, Int64GetDatum(row.id));
    warning.set(tables.warnings.rule, pg::make_text(finding.rule));
    warning.set(tables.warnings.message, pg::make_text(finding.message));
    warnings_.add(row.id, warning);
  }
}

store::Counts GoldenTable::finish(const PublishedIds& ids) {
  Assert(rows_.empty());
  const store::Counts counts = golden_.finish(ids);
  lineage_.finish(ids);
  warnings_.finish(ids);
  return counts;
}

}  // namespace er::survive
