#pragma once

#include <string_view>

#include "store/versioned_table.h"

namespace er::store {

enum class RecordState : char {
  active = 'a',
  deleted = 'd',
  withheld = 'w',  // its last good version fails today's checks
};

// Where a record's values are in its row. The attributes come first, then what rules may read, then the rest.
struct RecordLayout {
  explicit RecordLayout(const Dataset& dataset) : attribute_count(dataset.attributes.size()) {}

  std::string_view source_of(pg::RowView record) const { return record.text(source); }
  std::string_view key_of(pg::RowView record) const { return record.text(key); }
  RecordNo number_of(pg::RowView record) const { return static_cast<RecordNo>(record.integer(number)); }
  RecordState state_of(pg::RowView record) const { return RecordState{DatumGetChar(record.values[state])}; }
  bool is_active(pg::RowView record) const { return state_of(record) == RecordState::active; }

  size_t attribute_count;
  size_t source = attribute_count;
  size_t key = attribute_count + 1;
  size_t number = attribute_count + 2;
  size_t state = attribute_count + 3;
  size_t parent = attribute_count + 4;      // the source key of a child row's record
  size_t sequence = attribute_count + 5;    // numeric
  size_t updated = attribute_count + 6;     // timestamptz
  size_t raw = attribute_count + 7;         // name, text, name, text: values as they came, where the stored ones differ
  size_t confidence = attribute_count + 8;  // the share of its trust that warnings have left it; NULL for all
};

// The attributes, source_name and source_key: the start of a record's row, and all that rules see of it.
pg::Columns readable_columns(const Dataset& dataset);

// The records of one dataset, deleted ones too.
class Records : public VersionedTable {
 public:
  enum Index : size_t { by_number, by_key, by_parent };

  Records(Batch& batch, const Dataset& dataset);

  static bool is_own_column(std::string_view name);

  const RecordLayout& layout() const { return layout_; }
  RecordNo last_number() const { return entry_.last_record_no; }

  // Valid until the next call of the same one.
  const pg::StoredRow* numbered(RecordNo number) { return first(by_number, {Int32GetDatum(number)}); }
  const pg::StoredRow* keyed(Datum source, Datum key) { return first(by_key, {source, key}); }

  // Gives the row its number.
  RecordNo add(pg::Row& row);

  void sync();

 private:
  Batch& batch_;
  TableEntry& entry_;
  RecordLayout layout_;
  bool has_added_ = false;
};

class Xref : public VersionedTable {
 public:
  enum Index : size_t { by_key, by_id };
  enum Column : size_t { source, key, id };

  explicit Xref(Batch& batch)
      : VersionedTable(batch, "xref", {{"source_name", TEXTOID}, {"source_key", TEXTOID}, {"global_id", INT8OID}}) {}
};

}  // namespace er::store
