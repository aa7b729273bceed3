#include "pg/table_writer.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "pg/names.h"
#include "pg/query.h"

extern "C" {
#include <access/heapam.h>
#include <access/hio.h>
#include <access/tableam.h>
#include <access/xact.h>
#include <access/xlog.h>
#include <executor/executor.h>
#include <storage/bufmgr.h>
#include <storage/lmgr.h>
#include <tcop/utility.h>
#include <utils/rel.h>
}

namespace er::pg {
namespace {

// Left alone, the WAL writer naps while a bulk write fills the log's buffers, and the backend has to write them itself.
void wake_wal_writer() {
  constexpr XLogRecPtr bytes_worth_waking = 1 << 20;
  static XLogRecPtr woken_at = 0;
  if (XactLastRecEnd < woken_at + bytes_worth_waking) return;
  woken_at = XactLastRecEnd;
  XLogSetAsyncXactLSN(woken_at);
}

class DirectWriter final : public TableWriter {
 public:
  explicit DirectWriter(const Table& table)
      : relation_(table.relation()), attributes_(table.attributes()), stored_(RelationGetDescr(relation_)->natts) {
    const AllocateIn scope(memory_);
    call([&] {
      PreventCommandIfReadOnly("writing to a table");
      LockRelation(relation_, RowExclusiveLock);
      // Not the relation's own: the server tracks each slot's pin on that, in time that grows with their number.
      descriptor_ = CreateTupleDescCopy(RelationGetDescr(relation_));
      state_ = CreateExecutorState();
      target_ = makeNode(ResultRelInfo);
      InitResultRelInfo(target_, relation_, 0, nullptr, 0);
      ExecOpenIndices(target_, false);
      bulk_ = GetBulkInsertState();
      ring_ = bulk_->strategy;
      // Rows then lie in the order of writing, which makes building an index and reading through it quick.
      if (RelationGetNumberOfBlocks(relation_) == 0) options_ = TABLE_INSERT_SKIP_FSM;
    });
  }
  DirectWriter(const DirectWriter&) = delete;
  DirectWriter& operator=(const DirectWriter&) = delete;
  ~DirectWriter() override {
    release([this] {
      bulk_->strategy = ring_;
      FreeBulkInsertState(bulk_);
      ExecCloseIndices(target_);
      ExecResetTupleTable(state_->es_tupleTable, false);
      FreeExecutorState(state_);
    });
  }

  void insert(RowView row) override {
    buffered_bytes_ += form(row)->t_len;
    if (++buffered_ == most_rows || buffered_bytes_ > most_bytes) flush();
  }

  void update(ItemPointerData place, RowView row) override {
    form(row);
    TupleTableSlot* slot = slots_[buffered_];
    const AllocateIn scope(GetPerTupleMemoryContext(state_));
    call([&] {
#if PG_VERSION_NUM >= 160000
      TU_UpdateIndexes indexes = TU_None;
      simple_table_tuple_update(relation_, &place, slot, InvalidSnapshot, &indexes);
      if (indexes != TU_None) add_to_indexes(slot, indexes == TU_Summarizing);
#else
      bool indexes = false;
      simple_table_tuple_update(relation_, &place, slot, InvalidSnapshot, &indexes);
      if (indexes) add_to_indexes(slot);
#endif
      ExecClearTuple(slot);
      ResetPerTupleExprContext(state_);
      wake_wal_writer();
    });
  }

  void remove(ItemPointerData place) override {
    call([&] {
      simple_table_tuple_delete(relation_, &place, InvalidSnapshot);
      wake_wal_writer();
    });
  }

  void flush() override try {
    if (buffered_ == 0) return;
    check_interrupts();
    const AllocateIn scope(GetPerTupleMemoryContext(state_));
    call([&] {
      // As the server does for scans, spare the buffer cache only from what would take much of it.
      bulk_->strategy = written_bytes_ / BLCKSZ > static_cast<size_t>(NBuffers) / 4 ? ring_ : nullptr;
      table_multi_insert(relation_, slots_.data(), static_cast<int>(buffered_), GetCurrentCommandId(true), options_,
                         bulk_);
      for (size_t i = 0; i < buffered_; ++i) {
        add_to_indexes(slots_[i]);
        ExecClearTuple(slots_[i]);
      }
      ResetPerTupleExprContext(state_);
      wake_wal_writer();
    });
    written_bytes_ += buffered_bytes_;
    buffered_ = buffered_bytes_ = 0;
  } catch (ServerError& error) {
    if (error.data().sqlerrcode == ERRCODE_PROGRAM_LIMIT_EXCEEDED) {
      error.explain(concat("writing ", quoted_name(RelationGetRelationName(relation_))),
                    "A row must fit a page once its long values are moved out. Move attributes to a child dataset.");
    }
    throw;
  }

 private:
  static constexpr size_t most_rows = 1000;
  static constexpr size_t most_bytes = size_t{256} << 10;

  // Puts the row into the first free slot.
  HeapTuple form(RowView row) {
    const AllocateIn scope(memory_);
    if (slots_.size() == buffered_) {
      slots_.push_back(call([&] { return ExecAllocTableSlot(&state_->es_tupleTable, descriptor_, &TTSOpsHeapTuple); }));
    }
    for (size_t i = 0; i < attributes_.size(); ++i) {
      stored_.values()[attributes_[i]] = row.values[i];
      stored_.nulls()[attributes_[i]] = row.nulls[i];
    }
    return call([&] {
      HeapTuple tuple = heap_form_tuple(descriptor_, stored_.values(), stored_.nulls());
      ExecStoreHeapTuple(tuple, slots_[buffered_], true);
      return tuple;
    });
  }

  void add_to_indexes(TupleTableSlot* slot, [[maybe_unused]] bool only_summarizing = false) {
    if (target_->ri_NumIndices == 0) return;
#if PG_VERSION_NUM >= 160000
    ExecInsertIndexTuples(target_, slot, state_, false, false, nullptr, NIL, only_summarizing);
#else
    ExecInsertIndexTuples(target_, slot, state_, false, false, nullptr, NIL);
#endif
  }

  Relation relation_;
  const std::vector<size_t>& attributes_;
  Row stored_;
  Arena memory_;
  TupleDesc descriptor_ = nullptr;
  EState* state_ = nullptr;
  ResultRelInfo* target_ = nullptr;
  BulkInsertState bulk_ = nullptr;
  BufferAccessStrategy ring_ = nullptr;
  int options_ = 0;
  size_t written_bytes_ = 0;
  std::vector<TupleTableSlot*> slots_;
  size_t buffered_ = 0;
  size_t buffered_bytes_ = 0;
};

// Parameter 1 of each statement is the row's place; the values follow.
class SqlWriter final : public TableWriter {
 public:
  explicit SqlWriter(const Table& table) : table_name_(table.name()), parameters_(table.columns().size() + 1) {
    std::vector<Oid> types{TIDOID};
    std::vector<std::string> values;
    for (const Column& column : table.columns()) {
      types.push_back(column.type);
      values.push_back(concat("$", types.size()));
    }
    const std::string list = concat(" (", identifiers(names_of(table.columns())), ") ");
    const std::string where = " WHERE ctid OPERATOR(pg_catalog.=) $1";
    insert_.emplace(concat("INSERT INTO ", table_name_, list, "VALUES (", join(values), ")"), types);
    update_.emplace(concat("UPDATE ONLY ", table_name_, " SET", list, "= ROW(", join(values), ")", where), types);
    delete_.emplace(concat("DELETE FROM ONLY ", table_name_, where), types);
  }

  void insert(RowView row) override { run(*insert_, nullptr, &row); }
  void update(ItemPointerData place, RowView row) override { run(*update_, &place, &row); }
  void remove(ItemPointerData place) override { run(*delete_, &place, nullptr); }
  void flush() override {}

 private:
  void run(PreparedStatement& statement, ItemPointer place, const RowView* row) {
    parameters_.clear();
    if (place != nullptr) parameters_.set(0, PointerGetDatum(place));
    for (size_t i = 0; row != nullptr && i + 1 < parameters_.size(); ++i) parameters_.set(i + 1, (*row)[i]);
    if (statement.execute(parameters_) != 1) {
      throw Error(sqlstate::object_not_in_prerequisite_state,
                  concat("a trigger, rule or policy kept a row of ", table_name_, " from being written"),
                  "Let every change through: the table must hold what the batch decided.");
    }
  }

  std::string table_name_;
  Row parameters_;
  std::optional<PreparedStatement> insert_;
  std::optional<PreparedStatement> update_;
  std::optional<PreparedStatement> delete_;
};

}  // namespace

bool TableWriter::needs_sql(const Table& table) {
  Relation relation = table.relation();
  const TupleConstr* constraints = RelationGetDescr(relation)->constr;
  if (relation->trigdesc != nullptr || relation->rd_rules != nullptr || relation->rd_rel->relispartition ||
      (constraints != nullptr && (constraints->num_check > 0 || constraints->has_generated_stored)) ||
      table.has_other_columns()) {
    return true;
  }
  // The extension itself declares NOT NULL only by a primary key, whose columns it always fills.
  Bitmapset* key = call([&] { return RelationGetIndexAttrBitmap(relation, INDEX_ATTR_BITMAP_PRIMARY_KEY); });
  for (int i = 0; i < RelationGetDescr(relation)->natts; ++i) {
    const bool in_key = bms_is_member(i + 1 - FirstLowInvalidHeapAttributeNumber, key);
    if (TupleDescAttr(RelationGetDescr(relation), i)->attnotnull && !in_key) return true;
  }
  return false;
}

std::unique_ptr<TableWriter> TableWriter::open(const Table& table) {
  if (needs_sql(table)) return std::make_unique<SqlWriter>(table);
  return std::make_unique<DirectWriter>(table);
}

}  // namespace er::pg
