#include "pg/table.h"

#include "base/interrupt.h"
#include "pg/names.h"

extern "C" {
#include <access/genam.h>
#include <access/relscan.h>
#include <access/table.h>
#include <access/tableam.h>
#include <access/xact.h>
#include <catalog/pg_am.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
}

namespace er::pg {
namespace {

bool begins_with(Relation index, const Table& table, std::span<const size_t> columns) {
  const FormData_pg_index* form = index->rd_index;
  if (index->rd_rel->relam != BTREE_AM_OID || !form->indisvalid || form->indnkeyatts < std::ssize(columns) ||
      RelationGetIndexPredicate(index) != NIL) {
    return false;
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    const Column& column = table.columns()[columns[i]];
    if (form->indkey.values[i] != static_cast<int>(table.attributes()[columns[i]] + 1) ||
        index->rd_indcollation[i] != column.collation || index->rd_opcintype[i] != column.type ||
        index->rd_indoption[i] != 0) {
      return false;
    }
  }
  return true;
}

// The oldest that fits, which is the extension's own.
Relation open_index(const Table& table, std::span<const size_t> columns) {
  return call([&]() -> Relation {
    List* indexes = RelationGetIndexList(table.relation());
    for (int i = 0; i < list_length(indexes); ++i) {
      Relation index = index_open(list_nth_oid(indexes, i), AccessShareLock);
      if (begins_with(index, table, columns)) return index;
      index_close(index, AccessShareLock);
    }
    return nullptr;
  });
}

ScanKeyData* scan_keys(Relation index, size_t count, StrategyNumber strategy) {
  auto* keys = static_cast<ScanKeyData*>(palloc(count * sizeof(ScanKeyData)));
  for (size_t i = 0; i < count; ++i) {
    const Oid type = index->rd_opcintype[i];
    const Oid comparison = get_opfamily_member(index->rd_opfamily[i], type, type, static_cast<int16>(strategy));
    ScanKeyEntryInitialize(&keys[i], 0, static_cast<AttrNumber>(i + 1), strategy, InvalidOid, index->rd_indcollation[i],
                           get_opcode(comparison), 0);
  }
  return keys;
}

}  // namespace

Fields fields_of(std::span<const Column> columns) {
  Fields fields;
  for (const Column& column : columns) {
    if (!column.is_dropped) fields.push_back({column.name, column.type});
  }
  return fields;
}

Table::Table(Oid relation, const Fields& fields, Snapshot snapshot)
    : relation_(call([&] { return table_open(relation, AccessShareLock); })) {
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
  return {row.view(), slot->tts_tid};
}

void Table::see_own_writes() {
  call([] { CommandCounterIncrement(); });
  snapshot_->curcid = GetCurrentCommandId(false);
}

void Table::scan_while(FunctionRef<bool(const StoredRow&)> visit) const {
  const Arena memory;
  const AllocateIn scope(memory);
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

Lookup::Lookup(const Table& table, std::span<const size_t> columns) : table_(table), values_(table.new_row()) {
  const AllocateIn scope(memory_);
  index_ = open_index(table, columns);
  if (index_ == nullptr) {
    throw Error(sqlstate::object_not_in_prerequisite_state,
                concat("table ", table.name(), " lacks its index on ", quoted_name(table.columns()[columns[0]].name)),
                "Create it again.");
  }
  call([&] {
    slot_ = table_slot_create(table.relation(), nullptr);
    equalities_ = scan_keys(index_, columns.size(), BTEqualStrategyNumber);
    lower_bounds_ = scan_keys(index_, columns.size(), BTGreaterEqualStrategyNumber);
  });
}

Lookup::~Lookup() {
  release([this] {
    ExecDropSingleTupleTableSlot(slot_);
    if (scan_ != nullptr) index_endscan(scan_);
    index_close(index_, NoLock);
  });
}

bool Lookup::is_possible(const Table& table, std::span<const size_t> columns) {
  Relation index = open_index(table, columns);
  if (index != nullptr) call([&] { index_close(index, NoLock); });
  return index != nullptr;
}

void Lookup::start(Key key, bool is_lower_bound) {
  const AllocateIn scope(memory_);
  for (size_t i = 0; i < key.size(); ++i) {
    equalities_[i].sk_argument = key[i].value_or(0);
    equalities_[i].sk_flags = key[i] ? 0 : SK_ISNULL | SK_SEARCHNULL;
  }
  call([&] {
    const auto count = static_cast<int>(key.size());
    if (scan_ == nullptr || scan_key_count_ != key.size()) {
      if (scan_ != nullptr) index_endscan(scan_);
#if PG_VERSION_NUM >= 180000
      scan_ = index_beginscan(table_.relation(), index_, table_.snapshot(), nullptr, count, 0);
#else
      scan_ = index_beginscan(table_.relation(), index_, table_.snapshot(), count, 0);
#endif
      scan_key_count_ = key.size();
    }
    // The scan takes a copy of the keys.
    if (is_lower_bound) {
      lower_bounds_[count - 1].sk_argument = equalities_[count - 1].sk_argument;
      std::swap(equalities_[count - 1], lower_bounds_[count - 1]);
    }
    index_rescan(scan_, equalities_, count, nullptr, 0);
    if (is_lower_bound) std::swap(equalities_[count - 1], lower_bounds_[count - 1]);
  });
}

const StoredRow* Lookup::fetch(bool forward) {
  check_interrupts();
  const AllocateIn scope(memory_);
  return call([&]() -> const StoredRow* {
    if (!index_getnext_slot(scan_, forward ? ForwardScanDirection : BackwardScanDirection, slot_)) return nullptr;
    row_ = table_.read_slot(slot_, values_);
    return &row_;
  });
}

const StoredRow* Lookup::first(Key key) {
  start(key);
  return next();
}

const StoredRow* Lookup::first_from(Key key) {
  start(key, true);
  return next();
}

const StoredRow* Lookup::next() { return fetch(true); }

const StoredRow* Lookup::last() {
  start({});
  return fetch(false);
}

void Lookup::find(Key key, RowVisitor visit) {
  for (const StoredRow* row = first(key); row != nullptr; row = next()) {
    const AllocateIn scope(row_memory_);
    visit(*row);
    row_memory_.reset();
  }
}

}  // namespace er::pg
