#include "pg/table.h"

#include "base/bytes.h"
#include "base/interrupt.h"
#include "pg/names.h"

extern "C" {
#include <access/heapam.h>
#include <access/tableam.h>
}

namespace er::pg {

Fields fields_of(std::span<const Column> columns) {
  Fields fields;
  for (const Column& column : columns) {
    if (!column.is_dropped) fields.push_back({column.name, column.type});
  }
  return fields;
}

Table::Table(Oid relation, const Fields& fields, Snapshot snapshot, RowCheck check)
    : relation_(call([&] { return table_open(relation, AccessShareLock); })), check_(std::move(check)) {
  if (relation_->rd_rel->relkind != RELKIND_RELATION) {
    throw Error(sqlstate::wrong_object_type, concat(name(), " is not a plain table"),
                "Restore it as the extension made it.");
  }
  const Columns all = columns_of(RelationGetDescr(relation_));
  const Fields all_fields = fields_of(all);
  for (const Field& field : fields.empty() ? all_fields : fields) {
    const std::optional<size_t> found = find_column(all, field.name);
    if (!found || all[*found].type != field.type) {
      throw Error(
          sqlstate::object_not_in_prerequisite_state,
          concat("table ", name(), " lacks its column ", quoted_name(field.name), " of type ", type_name(field.type)),
          "Undo the ALTER TABLE. Attributes are changed with er.add_column and er.drop_column.");
    }
    columns_.push_back(all[*found]);
    attributes_.push_back(*found);
  }
  has_other_columns_ = columns_.size() != all_fields.size();
  snapshot_ = call([&] {
    if (snapshot != nullptr) return RegisterSnapshot(snapshot);
    CommandCounterIncrement();
    return RegisterSnapshot(GetLatestSnapshot());
  });
}

Table::~Table() {
  release([this] {
    UnregisterSnapshot(snapshot_);
    table_close(relation_, NoLock);
  });
}

std::string Table::name() const { return relation_name(RelationGetRelid(relation_)); }

StoredRow Table::read_slot(TupleTableSlot* slot, Row& row) const {
  slot_getallattrs(slot);
  for (size_t i = 0; i < attributes_.size(); ++i) {
    row.values()[i] = slot->tts_values[attributes_[i]];
    row.nulls()[i] = slot->tts_isnull[attributes_[i]];
  }
  if (const std::optional<size_t> column = check_ ? check_(row) : std::nullopt) {
    throw Error(sqlstate::data_corrupted,
                concat("column ", quoted_name(columns_[*column].name), " of ", name(), " holds ",
                       row[*column] ? "a value that makes no sense" : "NULL"),
                cure_for_damage);
  }
  return {row.view(), slot->tts_tid};
}

void Table::see_own_writes() {
  call([] { CommandCounterIncrement(); });
  snapshot_->curcid = GetCurrentCommandId(false);
}

void Table::scan_while(FunctionRef<bool(const StoredRow&)> visit) const {
  const ScratchMemory scratch;
  Arena row_memory;
  TupleTableSlot* slot = call([&] { return table_slot_create(relation_, nullptr); });
  // From the first block, so that rows come in the order of writing.
  TableScanDesc scan = call([&] { return table_beginscan_strat(relation_, snapshot_, 0, nullptr, true, false); });
  Row values = new_row();
  StoredRow stored{};
  const auto next = [&] {
    if (!table_scan_getnextslot(scan, ForwardScanDirection, slot)) return false;
    stored = read_slot(slot, values);
    return true;
  };
  while (call(next)) {
    check_interrupts();
    const AllocateIn row(row_memory);
    if (!visit(stored)) break;
    row_memory.reset();
  }
  call([&] {
    ExecDropSingleTupleTableSlot(slot);
    table_endscan(scan);
  });
}

void Table::scan(RowVisitor visit) const {
  scan_while([&](const StoredRow& row) {
    visit(row);
    return true;
  });
}

bool Table::empty() const {
  bool empty = true;
  scan_while([&](const StoredRow&) { return empty = false; });
  return empty;
}

void append_columns(Oid table, std::string& bytes) {
  Relation relation = call([&] { return table_open(table, AccessShareLock); });
  for (int i = 0; i < RelationGetDescr(relation)->natts; ++i) {
    const FormData_pg_attribute& column = *TupleDescAttr(RelationGetDescr(relation), i);
    append_sized(bytes, NameStr(column.attname));
    bytes.append(bytes_of(column.atttypid)).append(bytes_of(column.atttypmod)).append(bytes_of(column.attcollation));
  }
  call([&] { table_close(relation, NoLock); });
}

void append_stored_rows(Oid table, Snapshot snapshot, std::string& bytes) {
  append_columns(table, bytes);
  call([&] {
    Relation relation = table_open(table, NoLock);
    if (relation->rd_rel->relkind == RELKIND_RELATION) {  // else Table refuses to read it
      if (snapshot == nullptr) CommandCounterIncrement();
      Snapshot used = RegisterSnapshot(snapshot != nullptr ? snapshot : GetLatestSnapshot());
      TableScanDesc scan = table_beginscan(relation, used, 0, nullptr);
      while (const HeapTupleData* row = heap_getnext(scan, ForwardScanDirection))
        append_sized(bytes, {reinterpret_cast<const char*>(row->t_data->t_bits), row->t_len - SizeofHeapTupleHeader});
      table_endscan(scan);
      UnregisterSnapshot(used);
    }
    table_close(relation, NoLock);
  });
}

}  // namespace er::pg
