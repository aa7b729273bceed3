#pragma once

#include <string_view>

#include "store/edits.h"

namespace er::store {

enum class RecordState : char {
  active = 'a',
  deleted = 'd',
  withheld = 'w',  // its last good version fails today's checks
};

// Where a record's values are in its row. The attributes come first, then the columns that format.h describes.
struct RecordLayout {
  explicit RecordLayout(const catalog::Dataset& dataset) : attribute_count(dataset.attributes.size()) {}

  std::string_view source_of(pg::RowView record) const { return record.text(source); }
  std::string_view key_of(pg::RowView record) const { return record.text(key); }
  RecordNo number_of(pg::RowView record) const { return static_cast<RecordNo>(record.integer(number)); }
  RecordState state_of(pg::RowView record) const { return RecordState{DatumGetChar(record.values[state])}; }
  bool is_active(pg::RowView record) const { return state_of(record) == RecordState::active; }
  bool is_deleted(pg::RowView record) const { return state_of(record) == RecordState::deleted; }

  size_t attribute_count;
  size_t source = attribute_count + tables.records.source_name;
  size_t key = attribute_count + tables.records.source_key;
  size_t number = attribute_count + tables.records.record_no;
  size_t state = attribute_count + tables.records.record_state;
  size_t parent = attribute_count + tables.records.parent;
  size_t sequence = attribute_count + tables.records.sequence;
  size_t updated = attribute_count + tables.records.updated;
  size_t raw = attribute_count + tables.records.raw;
  size_t confidence = attribute_count + tables.records.confidence;
};

// The attributes, source_name and source_key: the start of a record's row, and all that rules see of it.
inline pg::Columns readable_columns(const catalog::Dataset& dataset) {
  pg::Columns columns = dataset.attributes;
  columns.insert(columns.end(), {pg::Column::of_key("source_name"), pg::Column::of_key("source_key")});
  return columns;
}

// The records of one dataset, deleted ones too.
class Records : public TableView {
 public:
  Records(const View& view, const catalog::Dataset& dataset)
      : TableView(view, tables.records, dataset), layout_(dataset) {}

  const RecordLayout& layout() const { return layout_; }
  RecordNo last_number() const { return state().last_record_no; }

  void for_each_of(std::string_view source, pg::RowVisitor visit) {
    find(tables.records.by_key, {pg::make_text(source)}, visit);
  }

  // Valid until the next call of the same one.
  const pg::StoredRow* numbered(RecordNo number) { return first(tables.records.by_number, {Int32GetDatum(number)}); }
  const pg::StoredRow* keyed(Datum source, Datum key) { return first(tables.records.by_key, {source, key}); }

 private:
  RecordLayout layout_;
};

}  // namespace er::store
