#include "survive/publish/golden_table.h"

namespace er::survive {
namespace {

// The attributes, the derived columns, and the ID.
pg::Fields golden_fields(const store::Dataset& dataset, const Finishing& finishing) {
  pg::Fields fields = pg::fields_of(dataset.attributes);
  for (const store::DerivedColumn& column : finishing.derived) fields.push_back({column.name, INT8OID});
  fields.push_back({"global_id", INT8OID});
  return fields;
}

enum LineageColumn : size_t { records, origin_list, lineage_id };

}  // namespace

GoldenTable::GoldenTable(store::Batch& batch, const store::Dataset& dataset, Finishing finishing)
    : dataset_(dataset),
      layout_(dataset),
      finishing_(std::move(finishing)),
      origins_(batch, dataset.name),
      golden_(batch, dataset.table("golden"), golden_fields(dataset, finishing_)),
      lineage_(batch, dataset.table("er_lineage"),
               {{"records", INT4ARRAYOID}, {"origins", INT2ARRAYOID}, {"global_id", INT8OID}}),
      violations_(batch, dataset.table("er_warnings"),
                  {{"global_id", INT8OID}, {"rule", TEXTOID}, {"message", TEXTOID}}) {}

GoldenRow& GoldenTable::add_row() {
  if (pool_.size() == rows_.size()) pool_.emplace_back().values = pg::Row(layout_.number);
  GoldenRow& row = *rows_.emplace_back(&pool_[rows_.size()]);
  row.values.clear();
  row.findings.clear();
  row.origins.assign(layout_.attribute_count, {});
  ++clusters_.back().second;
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
      const pg::Column& attribute = dataset_.attributes[i];
      GoldenRow::Origin& origin = row->origins[i];
      if (!pg::identical(attribute, *chosen, row->values[i])) {
        origin = {origin.record, origins_.number_of(attribute.name, "golden cleanser"), GoldenRow::State::cleansed};
      }
    }
  }
}

void GoldenTable::flush() {
  if (finishing_.rules) apply_rules();
  std::span<GoldenRow* const> rest = rows_;
  for (const auto& [id, count] : clusters_) {
    write_cluster(id, rest.first(count));
    rest = rest.subspan(count);
  }
  clusters_.clear();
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

void GoldenTable::fill_golden(const GoldenRow& row, pg::Row& golden) {
  size_t column = 0;
  for (; column < layout_.attribute_count; ++column) golden.set(column, row.values[column]);
  for (const store::DerivedColumn& derived : finishing_.derived) {
    const pg::RowView record = record_behind(row, derived.attribute);
    golden.set(column++, record.values == nullptr ? pg::Value() : derived.value(record));
  }
}

void GoldenTable::fill_lineage(const GoldenRow& row, pg::Row& lineage) {
  record_numbers_.clear();
  origin_numbers_.clear();
  for (size_t i = 0; i < layout_.attribute_count; ++i) {
    if (!row.values[i]) continue;
    const GoldenRow::Origin& origin = row.origins[i];
    const bool is_supplied = origin.record.values != nullptr && origin.state != GoldenRow::State::pinned;
    record_numbers_.push_back(is_supplied ? layout_.number_of(origin.record) : 0);
    origin_numbers_.push_back(origin.number);
  }
  lineage.set(records, pg::make_array(record_numbers_));
  lineage.set(origin_list, pg::make_array(origin_numbers_));
}

void GoldenTable::write_cluster(GlobalId id, std::span<GoldenRow* const> rows) {
  const Datum key = Int64GetDatum(id);
  while (written_.size() < rows.size()) written_.emplace_back(golden_.new_row(), lineage_.new_row());
  views_.resize(2 * rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    auto& [golden, lineage] = written_[i];
    fill_golden(*rows[i], golden);
    fill_lineage(*rows[i], lineage);
    golden.set(golden.size() - 1, key);
    lineage.set(lineage_id, key);
    views_[i] = golden;
    views_[rows.size() + i] = lineage;
  }
  golden_.put({key}, std::span(views_).first(rows.size()));
  lineage_.put({key}, std::span(views_).last(rows.size()));
  if (finishing_.rules || !violations_.is_unfilled()) write_violations(key, rows);
}

void GoldenTable::write_violations(Datum id, std::span<GoldenRow* const> rows) {
  std::vector<pg::Row> listed;
  for (const GoldenRow* row : rows) {
    for (const store::Finding& finding : row->findings) {
      pg::Row& violation = listed.emplace_back(violations_.new_row());
      violation.set(0, id);
      violation.set(1, pg::make_text(finding.rule));
      violation.set(2, pg::make_text(finding.message));
    }
  }
  violations_.put({id}, std::vector<pg::RowView>(listed.begin(), listed.end()));
}

void GoldenTable::sync() {
  golden_.sync();
  lineage_.sync();
  violations_.sync();
}

}  // namespace er::survive
