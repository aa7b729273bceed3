#include "survive/publish/golden_table.h"

namespace er::survive {

using catalog::tables;

GoldenTable::GoldenTable(const store::View& view, const catalog::Dataset& dataset, const Finishing& finishing,
                         store::Output& output)
    : dataset_(dataset),
      layout_(dataset),
      finishing_(finishing),
      output_(output),
      origins_(view, dataset),
      golden_(view, tables.golden, dataset, output),
      lineage_(view, tables.lineage, dataset, output),
      warnings_(view, tables.warnings, dataset, output) {}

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
      if (row->origins[i].state == GoldenRow::State::pinned) row->pinned.push_back(i);
    }
  }
  finishing_.rules->apply(std::vector<store::CheckedRow*>(rows_.begin(), rows_.end()));
  auto chosen = before.begin();
  for (GoldenRow* row : rows_) {
    for (size_t i = 0; i < layout_.attribute_count; ++i, ++chosen) {
      if (!pg::identical(dataset_.attributes[i], *chosen, row->values[i]))
        row->origins[i] = {row->origins[i].record, "golden cleanser", GoldenRow::State::cleansed};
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
  const GoldenRow::Origin& origin = row.origins[attribute];
  if (origin.record.values == nullptr && origin.state == GoldenRow::State::chosen) return {};
  amended_.assign(origin.record.values == nullptr ? row.preferred : origin.record);
  for (size_t i = 0; i < layout_.attribute_count; ++i) {
    if (origin.state == GoldenRow::State::pinned || row.origins[i].state != GoldenRow::State::chosen)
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
    const GoldenRow::Origin& origin = row.origins[i];
    const bool is_supplied = origin.record.values != nullptr && origin.state != GoldenRow::State::pinned;
    record_numbers_.push_back(is_supplied ? layout_.number_of(origin.record) : 0);
    origin_numbers_.push_back(origins_.number_of(i, origin.rule, output_));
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
