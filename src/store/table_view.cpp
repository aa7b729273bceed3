#include "store/table_view.h"

#include <array>

namespace er::store {

TableView::TableView(const View& view, const catalog::TableFormat& format, const catalog::Dataset& dataset)
    : view(view),
      format(format),
      dataset(dataset),
      state_(view.find_state(format.name(dataset.name))),
      indexes_(format.indexes_of(dataset.name)),
      lookups_(indexes_.size()) {
  if (format.attributes_before) fields_ = pg::fields_of(dataset.attributes);
  for (const catalog::Reference& reference : view.config.references) {
    if (&format == &tables.golden && reference.dataset == &dataset) fields_.push_back({reference.id_column(), INT8OID});
  }
  for (catalog::TableFormat::Index& index : indexes_) {
    for (size_t& column : index.columns) column += fields_.size();
  }
  std::ranges::copy(format.fields(), std::back_inserter(fields_));
  fields_.push_back({"batch_id", INT8OID});

  const pg::AllocateIn own(memory_);
  table_ = open_table();
  stored_columns_ = table_->columns();
  columns_.assign(stored_columns_.begin(), stored_columns_.end() - 1);
  if (state_.filled_in == 0) table_.reset();
}

std::unique_ptr<pg::Table> TableView::open_table() const { return view.entity.open(format, name(), fields_); }

std::unique_ptr<pg::Table> TableView::open_history() const {
  pg::Fields fields = fields_;
  fields.push_back({"er_until", INT8OID});
  return view.entity.open(format, format.history_name(dataset.name), fields);
}

void TableView::see_own_writes() {
  if (table_) return table_->see_own_writes();
  const pg::AllocateIn own(memory_);
  if (state_.filled_in != 0) table_ = open_table();
}

pg::Lookup& TableView::lookup(size_t index) {
  if (!lookups_.at(index)) {
    const pg::AllocateIn own(memory_);
    lookups_[index] = std::make_unique<pg::Lookup>(*table_, index_columns(index));
  }
  return *lookups_[index];
}

void TableView::scan(pg::RowVisitor visit) const {
  if (table_) table_->scan(visit);
}

void TableView::find(size_t index, pg::Key key, pg::RowVisitor visit) {
  if (table_) lookup(index).find(key, visit);
}

void TableView::scan_history(int64_t first_batch, int64_t last_batch, pg::RowVisitor visit) const {
  if (!table_) return;
  const size_t until = stored_columns_.size();
  const auto history = open_history();
  pg::Lookup versions(*history, std::array{until});
  pg::Arena memory;
  for (const pg::StoredRow* version = versions.first_from({Int64GetDatum(first_batch)});
       version != nullptr && version->integer(until) <= last_batch; version = versions.next()) {
    const pg::AllocateIn row(memory);
    visit(*version);
    memory.reset();
  }
}

}  // namespace er::store
