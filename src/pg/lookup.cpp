#include "pg/lookup.h"

#include "base/interrupt.h"

extern "C" {
#include <access/genam.h>
#include <access/relscan.h>
#include <access/tableam.h>
#include <catalog/pg_am.h>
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

Lookup::Lookup(const Table& table, std::span<const size_t> columns)
    : table_(table), values_(table.new_row()), trail_(table.columns(), columns) {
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

// The scan goes on reading its key after the caller has freed it.
void Lookup::start_walk() {
  key_memory_.reset();
  const AllocateIn scope(key_memory_);
  start(trail_.copy_of_key(), true);
}

bool Lookup::walk_to_key() {
  constexpr int rows_that_cost_a_descent = 8;
  for (int steps = 0; reached_ != nullptr && trail_.compare(*reached_) < 0; ++steps) {
    if (steps == rows_that_cost_a_descent) return false;
    reached_ = fetch(true);
  }
  return true;
}

const StoredRow* Lookup::match() const {
  return !is_walking_ || (reached_ != nullptr && trail_.compare(*reached_) == 0) ? reached_ : nullptr;
}

const StoredRow* Lookup::first(Key key) {
  const ProbeTrail::Move move = trail_.follow(key, table_.snapshot()->curcid);
  if (move == ProbeTrail::Move::stays && is_at_first_) return match();
  is_at_first_ = false;
  if (!is_walking_ || move != ProbeTrail::Move::rises || !walk_to_key()) {
    is_walking_ = trail_.is_worth_a_walk(is_walking_);
    is_walking_ ? start_walk() : start(key);
    reached_ = fetch(true);
  }
  is_at_first_ = true;
  return match();
}

const StoredRow* Lookup::next() {
  if (is_walking_ && match() == nullptr) return nullptr;
  is_at_first_ = false;
  reached_ = fetch(true);
  return match();
}

const StoredRow* Lookup::first_from(Key key) {
  is_walking_ = false;
  start(key, true);
  return next();
}

const StoredRow* Lookup::last(Key key) {
  is_walking_ = is_at_first_ = false;
  start(key);
  return fetch(false);
}

bool Lookup::has_one_row_at_most(Key key) const {
  const FormData_pg_index* form = index_->rd_index;
  return form->indisunique && form->indimmediate && std::ssize(key) == form->indnkeyatts &&
         std::ranges::all_of(key, &Value::has_value);
}

void Lookup::find(Key key, RowVisitor visit) {
  const bool is_single = has_one_row_at_most(key);
  for (const StoredRow* row = first(key); row != nullptr; row = is_single ? nullptr : next()) {
    const AllocateIn scope(row_memory_);
    visit(*row);
    row_memory_.reset();
  }
}

}  // namespace er::pg
